/* Years are counted from March here, which puts the leap day last. */
#include "runtime/calendar.h"

enum {
    DAYS_PER_400_YEARS = 146097,
    DAYS_FROM_MARCH_OF_YEAR_0_TO_1970 = 719468,
    DAYS_PER_5_MONTHS = 153, /* from March on, month lengths repeat every five months */
    THURSDAY = 3,            /* days after Monday; 1970-01-01 was one */
};

static int64_t days_before_year(int64_t year)
{
    return year * 365 + divide_down(year, 4) - divide_down(year, 100) + divide_down(year, 400);
}

static int days_before_month(int months_since_march)
{
    return (months_since_march * DAYS_PER_5_MONTHS + 2) / 5;
}

int64_t calendar_days(Date date)
{
    int64_t year = date.year - (date.month <= 2);
    int64_t days = days_before_year(year) + days_before_month((date.month + 9) % 12) + date.day - 1;

    return days - DAYS_FROM_MARCH_OF_YEAR_0_TO_1970;
}

Date calendar_date(int64_t days)
{
    int64_t elapsed = days + DAYS_FROM_MARCH_OF_YEAR_0_TO_1970;
    int64_t year = divide_down((elapsed + 2) * 400, DAYS_PER_400_YEARS); /* right, or one over */

    if (days_before_year(year) > elapsed) {
        year--;
    }

    int day_of_year = (int)(elapsed - days_before_year(year));
    int months_since_march = (day_of_year * 5 + 2) / DAYS_PER_5_MONTHS;
    int month = (months_since_march + 2) % 12 + 1;

    return (Date){
        .year = year + (month <= 2),
        .month = month,
        .day = day_of_year - days_before_month(months_since_march) + 1,
    };
}

bool calendar_has(Date date)
{
    if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31) {
        return false;
    }
    return date.day <= 28 || calendar_date(calendar_days(date)).day == date.day;
}

int64_t calendar_monday(int64_t days)
{
    return days - remainder_up(days + THURSDAY, 7);
}

IsoWeek calendar_iso_week(int64_t days)
{
    int64_t thursday = calendar_monday(days) + THURSDAY;
    int64_t year = calendar_date(thursday).year;
    int64_t day_of_year = thursday - calendar_days((Date){year, 1, 1});

    return (IsoWeek){year, (int)(day_of_year / 7) + 1};
}
