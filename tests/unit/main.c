#include "unit.h"

int main(void)
{
    int failed = run_runtime_tests() + run_layout_tests() + run_placement_tests() +
                 run_record_tests() + run_sorter_tests() + run_move_tests() + run_archive_tests() +
                 run_batcher_tests() + run_key_filter_tests() + run_usage_tests();

    return failed > 0;
}
