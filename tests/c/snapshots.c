/* Trains and forecasts on count snapshots. With two arguments, uses those files instead of generated ones. */
#include <cascadence.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect((condition), __LINE__)

enum { ID, AGE, HORIZON, OBSERVED, INCREMENT, MEAN, LOW, HIGH, STATUS };
enum { HOUR = 3600, CASCADE_COUNT = 60 };

static void expect(int condition, int line) {
    if (!condition) {
        fprintf(stderr, "snapshots.c:%d failed\n", line);
        exit(1);
    }
}

/* The growth of a cascade in each hour. */
static int compute_rate(int cascade) {
    return 100 + cascade * 37 % 61 * 20;
}

/* Writes polls at half past each of the first 24 hours of each cascade. */
static void write_polls(const char *path) {
    FILE *file = fopen(path, "w");
    EXPECT(file != NULL);
    fprintf(file, "cascade,start,time,count\n");
    for (int cascade = 0; cascade < CASCADE_COUNT; cascade++) {
        long start = 1700000000L + cascade * 24L * HOUR;
        for (int hour = 0; hour < 24; hour++) {
            fprintf(file, "%d,%ld,%ld,%d\n", cascade, start, start + hour * HOUR + HOUR / 2,
                    (hour + 1) * compute_rate(cascade));
        }
    }
    EXPECT(fclose(file) == 0);
}

static cascadence_dataset *read_dataset(const char *path) {
    cascadence_dataset *data;
    EXPECT(cascadence_dataset_read(path, NULL, NULL, &data, NULL) == CASCADENCE_OK);
    return data;
}

static cascadence_table *forecast_from_age(const cascadence_model *model, const cascadence_dataset *data, double age) {
    cascadence_growth_options options;
    cascadence_growth_options_init(&options, sizeof options);
    options.age = age;
    cascadence_table *table;
    EXPECT(cascadence_model_forecast(model, data, &options, NULL, &table, NULL) == CASCADENCE_OK);
    EXPECT(cascadence_table_rows(table) == cascadence_dataset_count(data));
    EXPECT(strcmp(cascadence_table_name(table, STATUS), "status") == 0);
    return table;
}

int main(int argument_count, char **arguments) {
    const int is_generated = argument_count != 3;
    if (is_generated) {
        write_polls("polls.csv");
    }
    cascadence_dataset *training_data = read_dataset(is_generated ? "polls.csv" : arguments[1]);
    cascadence_dataset *test_data = read_dataset(is_generated ? "polls.csv" : arguments[2]);
    cascadence_train_options options;
    cascadence_train_options_init(&options, sizeof options);
    options.epochs = 3;
    cascadence_model *model;
    EXPECT(cascadence_model_train(training_data, NULL, 0, 24 * HOUR, &options, NULL, &model, NULL) == CASCADENCE_OK);

    cascadence_table *table = forecast_from_age(model, test_data, 3 * HOUR);
    const double *observed = cascadence_table_numbers(table, OBSERVED);
    const double *increments = cascadence_table_numbers(table, INCREMENT);
    for (size_t row = 0; row < cascadence_table_rows(table); row++) {
        EXPECT(increments[row] >= 0);
        if (is_generated) {
            EXPECT(observed[row] == 3 * compute_rate((int)row));
            EXPECT(fabs(log(increments[row] / (21 * compute_rate((int)row)))) < 0.5);
        }
    }
    cascadence_table_free(table);

    table = forecast_from_age(model, test_data, 60);
    EXPECT(isnan(cascadence_table_numbers(table, INCREMENT)[0]));
    EXPECT(strcmp(cascadence_table_text(table, STATUS, 0), "no snapshot") == 0);
    cascadence_table_free(table);

    cascadence_model_free(model);
    cascadence_dataset_free(test_data);
    cascadence_dataset_free(training_data);
    return 0;
}
