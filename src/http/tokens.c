#include "http/tokens.h"

#include "cql/text/literal.h"
#include "http/parameters.h"
#include "runtime/buffer.h"
#include "runtime/file.h"
#include "runtime/log.h"
#include "runtime/random.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <unistd.h>

enum { CHECK_PERIOD = 500, SHORTEST_TOKEN = 16 };

const char *const role_names[] = {"none", "read", "write", "admin", NULL};

static Bytes digest_of(Bytes token, Arena *arena)
{
    return bytes_of(SHA256(token.data, token.size, arena_allocate(arena, SHA256_DIGEST_LENGTH)),
                    SHA256_DIGEST_LENGTH);
}

static Status check_bearer(const Bearer *bearer, Error *error)
{
    if (bearer->name == NULL || bearer->role == ROLE_NONE) {
        return MISUSE(error, "a token needs a name, and the role read, write or admin");
    }
    if (bearer->role == ROLE_ADMIN && bearer->tenant_count > 0) {
        return MISUSE(
            error,
            "a token that is limited to a tenant can have the role read or write, but not admin");
    }
    return STATUS_OK;
}

static Status read_digest(const Parameters *members, Bytes *digest, Error *error)
{
    const char *token = parameter_text(members, "token");
    const char *hex = parameter_text(members, "sha256");
    Buffer bytes = {0};

    if (token != NULL && hex == NULL && strlen(token) >= SHORTEST_TOKEN) {
        *digest = digest_of(bytes_of_string(token), members->arena);
        return STATUS_OK;
    }

    bool is_hex = token == NULL && hex != NULL && buffer_add_from_hex(&bytes, bytes_of_string(hex));

    *digest = buffer_finish(&bytes, members->arena);
    if (!is_hex || digest->size != SHA256_DIGEST_LENGTH) {
        return MISUSE(error, "give either sha256, in hex, or a token of %d characters or more",
                      SHORTEST_TOKEN);
    }
    return STATUS_OK;
}

/* Does not pass on the JSON parser's message, which could quote a token. */
static Status add_line(TokenFile *tokens, Bytes line, Error *error)
{
    Parameters members = {&tokens->arena};
    Bearer bearer = {0};
    size_t role = ROLE_NONE;

    if (line.size == 0 || line.data[0] == '#') {
        return STATUS_OK;
    }
    if (parameters_add_json(&members, line, error) != STATUS_OK ||
        parameters_check(&members, "name role table tenant sha256 token", true, error) !=
            STATUS_OK) {
        return FAIL(error, "expected a JSON object with name, role and sha256, and perhaps table "
                           "and tenant, none of them empty");
    }
    TRY(parameter_choice(&members, "role", role_names, &role, error));
    TRY(read_digest(&members, &bearer.digest, error));
    bearer.name = parameter_text(&members, "name");
    bearer.role = (Role)role;
    bearer.table = parameter_text(&members, "table");
    bearer.tenant_count = parameter_texts(&members, "tenant", &bearer.tenant);
    TRY(check_bearer(&bearer, error));
    ARENA_PUSH(&tokens->arena, tokens->bearers, tokens->count, bearer);
    return STATUS_OK;
}

static int compare_digests(const void *left, const void *right)
{
    return bytes_compare(((const Bearer *)left)->digest, ((const Bearer *)right)->digest);
}

static Status read_lines(TokenFile *tokens, FILE *file, Error *error)
{
    Status status = STATUS_OK;
    char *line = NULL;
    size_t capacity = 0;
    size_t number = 0;

    for (ssize_t size; status == STATUS_OK && (size = getline(&line, &capacity, file)) >= 0;
         number++) {
        status = add_line(tokens, bytes_trim(bytes_of(line, (size_t)size)), error);
    }
    free(line);
    TRY_IN(status, error, "%s, line %zu", tokens->path, number);
    return ferror(file) ? FAIL(error, "cannot read %s: %s", tokens->path, strerror(errno))
                        : STATUS_OK;
}

void token_file_destroy(TokenFile *tokens)
{
    arena_destroy(&tokens->arena);
    *tokens = (TokenFile){tokens->path};
}

Status token_file_load(TokenFile *tokens, Error *error)
{
    token_file_destroy(tokens);

    FILE *file = fopen(tokens->path, "re");

    if (file == NULL) {
        return FAIL(error, "cannot read %s: %s", tokens->path, strerror(errno));
    }
    fstat(fileno(file), &tokens->seen);

    Status status = read_lines(tokens, file, error);

    fclose(file);
    if (status != STATUS_OK) {
        tokens->count = 0;
        return STATUS_FAILED;
    }
    if (tokens->count > 0) {
        qsort(tokens->bearers, tokens->count, sizeof(Bearer), compare_digests);
    }
    return STATUS_OK;
}

static void follow_file(TokenFile *tokens)
{
    const struct stat *seen = &tokens->seen;
    struct stat now = {0};
    Error error;

    if (clock_steady() < tokens->next_check) {
        return;
    }
    stat(tokens->path, &now);
    if ((now.st_ino != seen->st_ino || now.st_size != seen->st_size ||
         now.st_ctim.tv_sec != seen->st_ctim.tv_sec ||
         now.st_ctim.tv_nsec != seen->st_ctim.tv_nsec) &&
        token_file_load(tokens, &error) != STATUS_OK) {
        error_add_context(&error, "no token holds until this is mended");
        log_write(LEVEL_ERROR, "tokens", error.message, NULL);
    }
    tokens->next_check = clock_after(CHECK_PERIOD);
}

static const char *copy_text(const char *text, Arena *arena)
{
    return text == NULL ? NULL : arena_string(arena, bytes_of_string(text));
}

/* It compares digests, so the time that it takes reveals nothing about a token. */
bool token_file_find(TokenFile *tokens, Bytes token, Arena *arena, Bearer *bearer)
{
    Bearer wanted = {.digest = digest_of(token, arena)};

    follow_file(tokens);

    const Bearer *found = tokens->count == 0 ? NULL
                                             : bsearch(&wanted, tokens->bearers, tokens->count,
                                                       sizeof wanted, compare_digests);

    if (found == NULL) {
        return false;
    }
    *bearer = (Bearer){copy_text(found->name, arena), found->role, copy_text(found->table, arena),
                       ARENA_ARRAY(arena, const char *, found->tenant_count), found->tenant_count};
    for (size_t i = 0; i < found->tenant_count; i++) {
        bearer->tenant[i] = copy_text(found->tenant[i], arena);
    }
    return true;
}

static Bytes render_line(const Bearer *bearer, Arena *arena)
{
    Buffer line = {0};

    buffer_add_string(&line, "{\"name\": ");
    json_add_string(&line, bytes_of_string(bearer->name));
    buffer_printf(&line, ", \"role\": \"%s\"", role_names[bearer->role]);
    if (bearer->table != NULL) {
        buffer_add_string(&line, ", \"table\": ");
        json_add_string(&line, bytes_of_string(bearer->table));
    }
    for (size_t i = 0; i < bearer->tenant_count; i++) {
        buffer_add_string(&line, i == 0 ? ", \"tenant\": [" : ", ");
        json_add_string(&line, bytes_of_string(bearer->tenant[i]));
        buffer_add_string(&line, i + 1 == bearer->tenant_count ? "]" : "");
    }
    buffer_add_string(&line, ", \"sha256\": \"");
    buffer_add_hex(&line, bearer->digest);
    buffer_add_string(&line, "\"}\n");
    return buffer_finish(&line, arena);
}

/* An editor may have left the last line without a newline. */
static Status append_line(const char *path, Bytes line, Error *error)
{
    int descriptor = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    char last = '\n';

    if (descriptor < 0) {
        return FAIL(error, "cannot write %s: %s", path, strerror(errno));
    }

    bool is_open_ended =
        pread(descriptor, &last, 1, lseek(descriptor, 0, SEEK_END) - 1) == 1 && last != '\n';
    Status status = file_write(descriptor, bytes_of("\n", is_open_ended), error);

    if (status == STATUS_OK) {
        status = file_write(descriptor, line, error);
    }
    close(descriptor);
    return status;
}

#define ScopedTokenFile __attribute__((cleanup(token_file_destroy))) TokenFile

Status tokens_issue(const char *path, Bearer bearer, Arena *arena, const char **token, Error *error)
{
    ScopedTokenFile tokens = {path};

    *token = arena_printf(arena, "pail_%016" PRIx64 "%016" PRIx64 "%016" PRIx64,
                          (uint64_t)random_positive(), (uint64_t)random_positive(),
                          (uint64_t)random_positive());
    bearer.digest = digest_of(bytes_of_string(*token), arena);
    TRY(check_bearer(&bearer, error));

    /* A line that servers cannot parse would lock everyone out, so check old and new first. */
    Bytes line = render_line(&bearer, arena);

    if (access(path, F_OK) == 0) {
        TRY(token_file_load(&tokens, error));
    }
    TRY(add_line(&tokens, line, error));
    return append_line(path, line, error);
}
