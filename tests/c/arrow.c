/* Tables through the Arrow C data interface: every supported layout, and malformed arrays.
 * Reads c/awkward.csv. */
#include <cascadence.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cascadence_error *error;
static int check_count;

static void expect(int condition, int line) {
    if (!condition) {
        fprintf(stderr, "arrow.c:%d failed: %s\n", line, cascadence_error_message(error));
        exit(1);
    }
    check_count++;
}

static void expect_invalid(cascadence_status status, const char *fragment, int line) {
    expect(status == CASCADENCE_INVALID && strstr(cascadence_error_message(error), fragment), line);
    cascadence_error_free(error);
    error = NULL;
}

#define EXPECT(condition) expect(condition, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == CASCADENCE_OK)
#define EXPECT_INVALID(call, fragment) expect_invalid(call, fragment, __LINE__)

/* An array, its schema, and the pointer arrays that they refer to. */
typedef struct {
    struct ArrowSchema schema, *child_schemas[8];
    struct ArrowArray array, *child_arrays[8];
    const void *buffers[4];
} Node;

static void fail_on_schema_release(struct ArrowSchema *schema) { expect(!schema, __LINE__); }
static void fail_on_array_release(struct ArrowArray *array) { expect(!array, __LINE__); }

/* Creates a node in static storage. It has two buffers, or three if `third_buffer` is not null. */
static Node *create_node(const char *name, const char *format, int64_t length, const void *validity,
                         const void *second_buffer, const void *third_buffer) {
    static Node nodes[128];
    static size_t node_count;
    EXPECT(node_count < sizeof nodes / sizeof *nodes);
    Node *node = &nodes[node_count++];
    node->schema.name = name;
    node->schema.format = format;
    node->schema.children = node->child_schemas;
    node->schema.release = fail_on_schema_release;
    node->array.length = length;
    node->array.null_count = validity ? -1 : 0;
    node->array.n_buffers = third_buffer ? 3 : 2;
    node->array.buffers = node->buffers;
    node->array.children = node->child_arrays;
    node->array.release = fail_on_array_release;
    node->buffers[0] = validity;
    node->buffers[1] = second_buffer;
    node->buffers[2] = third_buffer;
    return node;
}

static Node *append_child(Node *parent, Node *child) {
    parent->child_schemas[parent->schema.n_children++] = &child->schema;
    parent->child_arrays[parent->array.n_children++] = &child->array;
    return parent;
}

static Node *create_table(Node *first_column) {
    Node *table = create_node(NULL, "+s", first_column->array.length, NULL, NULL, NULL);
    table->array.n_buffers = 1;
    return append_child(table, first_column);
}

static cascadence_status read_time(const char *format, const void *value, double *time) {
    Node *table = create_table(create_node("time", format, 1, NULL, value, NULL));
    return cascadence_times_from_arrow(&table->schema, &table->array, time, NULL, &error);
}

/* Reads the ids of a table with at most four rows, and joins them with commas in `joined`. */
static cascadence_status read_ids(Node *table, char joined[128]) {
    uint32_t codes[4];
    cascadence_table *names;
    cascadence_status status = cascadence_ids_from_arrow(&table->schema, &table->array, codes, &names, &error);
    joined[0] = '\0';
    for (int64_t row = 0; status == CASCADENCE_OK && row < table->array.length; row++) {
        strcat(strcat(joined, row ? "," : ""), cascadence_table_text(names, 0, codes[row]));
    }
    cascadence_table_free(names);
    return status;
}

#define EXPECT_IDS(table, expected) EXPECT(read_ids(table, joined) == CASCADENCE_OK && !strcmp(joined, expected))

static int have_equal_bytes(cascadence_buffer *first, cascadence_buffer *second) {
    const size_t size = cascadence_buffer_size(first);
    const int is_equal = size == cascadence_buffer_size(second) &&
                         !memcmp(cascadence_buffer_data(first), cascadence_buffer_data(second), size);
    cascadence_buffer_free(first);
    cascadence_buffer_free(second);
    return is_equal;
}

static cascadence_buffer *save_and_free_dataset(cascadence_dataset *dataset) {
    cascadence_buffer *bytes;
    EXPECT_OK(cascadence_dataset_to_bytes(dataset, &bytes, &error));
    cascadence_dataset_free(dataset);
    return bytes;
}

static cascadence_buffer *save_and_free_stream(cascadence_stream *stream) {
    cascadence_buffer *bytes;
    EXPECT_OK(cascadence_stream_to_bytes(stream, &bytes, &error));
    cascadence_stream_free(stream);
    return bytes;
}

static void test_awkward_table(void) {
    const uint64_t id = 1050118621198921729u, cascades[] = {id, id, id, id};
    const double users[] = {12, 13, 0, 14}, times[] = {1709978400123, 1709978405123, 1709978409623, 1709978460124};
    const int64_t milliseconds[] = {1709978400123, 1709978405123, 1709978409623, 1709978460124};
    const float followers[] = {10.5f, 0, NAN, 0.1f};
    const int32_t parent_offsets[] = {0, 2, 6, 8, 8}, text_offsets[] = {0, 8, 17, 24, 24};
    const int64_t full_text_offsets[] = {0, 17, 17, 27, 27};
    Node *table = create_table(create_node("Cascade ID", "L", 4, NULL, cascades, NULL));
    append_child(table, create_node("user", "g", 4, "\x0b", users, NULL));
    append_child(table, create_node("parent_id", "u", 4, "\x07", parent_offsets, "NA12.013"));
    append_child(table, create_node("created_at", "l", 4, NULL, milliseconds, NULL));
    append_child(table, create_node("text", "u", 4, NULL, text_offsets, "storm…late goalport…"));
    append_child(table, create_node("full_text", "U", 4, "\x05", full_text_offsets, "storm closes portport storm"));
    append_child(table, create_node("followers", "f", 4, "\x0d", followers, NULL));
    append_child(table, create_node("price", "d:10,2", 4, NULL, NULL, NULL));

    const char *covariate = "followers";
    cascadence_data_options options;
    cascadence_data_options_init(&options, sizeof options);
    options.covariates = &covariate;
    options.covariate_count = 1;
    cascadence_dataset *actual, *expected;
    EXPECT_OK(cascadence_dataset_from_arrow(&table->schema, &table->array, &options, NULL, &actual, &error));
    EXPECT_OK(cascadence_dataset_read("c/awkward.csv", &options, NULL, &expected, &error));
    EXPECT(have_equal_bytes(save_and_free_dataset(actual), save_and_free_dataset(expected)));

    /* The array functions apply the same rules. */
    const char *text_id = "1050118621198921729", *text_cascades[] = {text_id, text_id, text_id, text_id};
    const char *text_users[] = {"12.0", "13", "NULL", "14"}, *text_parents[] = {"NA", "12.0", "13.0", NULL};
    const char *text_followers[] = {"10.50", "NA", NULL, "0.1"};
    EXPECT_OK(cascadence_dataset_from_events(text_cascades, text_users, text_parents, times, NULL, 4, NULL, &actual, &error));
    EXPECT_OK(cascadence_dataset_add_covariate(actual, covariate, text_cascades, text_followers, text_users, times, 4, &error));
    EXPECT_OK(cascadence_dataset_read("c/awkward.csv", &options, NULL, &expected, &error));
    EXPECT(have_equal_bytes(save_and_free_dataset(actual), save_and_free_dataset(expected)));

    /* An unsupported type is an error only if its column is used. */
    covariate = "price";
    EXPECT_INVALID(cascadence_dataset_from_arrow(&table->schema, &table->array, &options, NULL, &actual, &error),
                   "column \"price\": the Arrow format \"d:10,2\" is not supported");

    const char *full_texts[] = {"storm closes port", "late goal", "port storm", ""};
    uint64_t clusters[4];
    cascadence_stream *from_table, *from_arrays;
    EXPECT_OK(cascadence_stream_refine_arrow(NULL, &table->schema, &table->array, NULL, clusters, &from_table, &error));
    EXPECT_OK(cascadence_stream_refine(NULL, times, full_texts, 4, clusters, &from_arrays, &error));
    EXPECT(have_equal_bytes(save_and_free_stream(from_table), save_and_free_stream(from_arrays)));
}

static void test_numeric_and_temporal_types(void) {
    const struct {
        const char *format;
        const void *value;
        double expected;
    } cases[] = {
        {"c", &(int8_t){-3}, -3},
        {"C", &(uint8_t){250}, 250},
        {"s", &(int16_t){-300}, -300},
        {"S", &(uint16_t){65000}, 65000},
        {"i", &(int32_t){-70000}, -70000},
        {"I", &(uint32_t){4000000000u}, 4e9},
        {"e", &(uint16_t){0xc100}, -2.5},
        {"tdD", &(int32_t){-1}, -86400},
        {"tdm", &(int64_t){172800000}, 172800},
        {"tss:", &(int64_t){1709978400}, 1709978400},
        {"tsm:Asia/Tokyo", &(int64_t){1709978400123}, 1709978400.123},
        {"tsu:", &(int64_t){1709978400123456}, 1709978400.123456},
        {"tsn:UTC", &(int64_t){-1500000000}, -1.5},
        {"tDs", &(int64_t){90}, 90},
        {"tDn", &(int64_t){1100000000}, 1.1},
    };
    double time;
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        EXPECT(read_time(cases[index].format, cases[index].value, &time) == CASCADENCE_OK && time == cases[index].expected);
    }
    EXPECT_INVALID(read_time("ttm", &(int32_t){36000000}, &time), "10:00:00 is a time of day");
    EXPECT_INVALID(read_time("f", &(float){1.7e9f}, &time), "has lost digits");
    EXPECT_INVALID(read_time("tss:", &(int64_t){INT64_MAX}, &time), "out of range");
    EXPECT_INVALID(read_time("n", NULL, &time), "row 0: column \"time\": the value is missing");
    EXPECT_INVALID(read_time("l", NULL, &time), "buffer 1 of the Arrow array is null");
    EXPECT_INVALID(read_time("tiM", NULL, &time), "is not supported");
}

static void test_nested_layouts_and_offsets(void) {
    char joined[128];
    int32_t offsets[] = {0, 1, 3, 6};
    Node *strings = create_node("id", "u", 3, NULL, offsets, "abbccc"), *table = create_table(strings);
    EXPECT_IDS(table, "a,bb,ccc");
    EXPECT_IDS(create_table(create_node("id", "b", 3, NULL, "\x05", NULL)), "true,false,true");

    int8_t indices[] = {2, 0};
    Node *dictionary = create_node("id", "c", 2, NULL, indices, NULL);
    dictionary->schema.dictionary = &strings->schema;
    dictionary->array.dictionary = &strings->array;
    EXPECT_IDS(create_table(dictionary), "ccc,a");
    indices[1] = 3;
    EXPECT_INVALID(read_ids(create_table(dictionary), joined), "row 1: column \"id\": the Arrow index 3 is out of bounds");

    const int32_t list_offsets[] = {0, 2, 3}, union_offsets[] = {0, 1};
    EXPECT_IDS(create_table(append_child(create_node("id", "+l", 2, NULL, list_offsets, NULL), strings)), "a bb,ccc");
    Node *mixed = create_node("id", "+ud:4,7", 2, "\x07\x04", union_offsets, NULL);
    append_child(append_child(mixed, strings), create_node("", "g", 1, NULL, &(double){12}, NULL));
    EXPECT_IDS(create_table(mixed), "12,bb");

    /* A view has a length, and then either the string or its prefix, buffer index and offset. */
    int32_t views[2][4] = {{5}, {13, 0, 0, 2}};
    memcpy(&views[0][1], "short", 5);
    memcpy(&views[1][1], "a lo", 4);
    Node *view_column = create_node("id", "vu", 2, NULL, views, "..a long string");
    view_column->buffers[view_column->array.n_buffers++] = &(int64_t){15};
    EXPECT_IDS(create_table(view_column), "short,a long string");
    views[1][3] = 3;
    EXPECT_INVALID(read_ids(create_table(view_column), joined), "outside its Arrow buffer");

    /* The offsets of a struct and of its child add up. */
    strings->array.offset = table->array.offset = table->array.length = 1;
    strings->array.length = 2;
    EXPECT_IDS(table, "ccc");
    table->buffers[0] = "\x01";
    table->array.null_count = 1;
    EXPECT_INVALID(read_ids(table, joined), "the value is missing");
    table->array.null_count = 0;
    offsets[2] = 7;
    EXPECT_INVALID(read_ids(table, joined), "offsets decrease");
    table->array.length = 2;
    EXPECT_INVALID(read_ids(table, joined), "its parent needs 3");
    table->array.length = -1;
    EXPECT_INVALID(read_ids(table, joined), "length (-1) is out of range");
    table->array.release = NULL;
    EXPECT_INVALID(read_ids(table, joined), "has been released");
    EXPECT_INVALID(read_ids(strings, joined), "must describe a struct");
    EXPECT_INVALID(read_ids(create_table(create_node("id", "u", 1, NULL, offsets, "\xff")), joined), "not UTF-8");
    EXPECT_INVALID(cascadence_times_from_arrow(NULL, NULL, NULL, NULL, &error), "`schema`");
}

static void test_platform_options(void) {
    const char *event_types[] = {"reply", "quote"};
    cascadence_data_options options;
    cascadence_data_options_init(&options, sizeof options);
    options.platform = "reddit";
    cascadence_dataset *dataset;
    EXPECT_OK(cascadence_dataset_read("c/reddit.jsonl", &options, NULL, &dataset, &error));
    EXPECT(cascadence_dataset_count(dataset) == 2);
    cascadence_dataset_free(dataset);

    options.event_types = event_types;
    options.event_type_count = 2;
    EXPECT_OK(cascadence_dataset_read("c/reddit.jsonl", &options, NULL, &dataset, &error));
    EXPECT(cascadence_dataset_count(dataset) == 1);
    cascadence_dataset_free(dataset);

    cascadence_thread_gaps gaps;
    EXPECT_OK(cascadence_dataset_read("c/reddit_comments.jsonl", NULL, NULL, &dataset, &error));
    EXPECT_OK(cascadence_dataset_thread_gaps(dataset, &gaps, &error));
    EXPECT(gaps.incomplete_thread_count == 1 && gaps.missing_root_count == 1);
    EXPECT(gaps.missing_parent_count == 2 && gaps.missing_reply_count == 0);
    cascadence_dataset_free(dataset);

    options.platform = "usenet";
    EXPECT_INVALID(cascadence_dataset_read("c/reddit.jsonl", &options, NULL, &dataset, &error), "`platform` must be one of");
}

int main(void) {
    test_platform_options();
    test_awkward_table();
    test_numeric_and_temporal_types();
    test_nested_layouts_and_offsets();
    printf("%d passed, 0 failed\n", check_count);
    return 0;
}
