/* Targets for what people type, and for the files that they write. */
#include "common/json/tree.h"
#include "common/json/yaml.h"
#include "common/kube/kubeconfig.h"
#include "common/kube/quantity.h"
#include "common/kube/selector.h"
#include "common/os/file.h"
#include "fakeapi/faults/faults.h"
#include "scenario/scenario.h"
#include "tape/redact.h"
#include "tests/fuzz/targets.h"

static void visit_values(struct text value)
{
    REQUIRE(is_json(value));
    AUTO_BUFFER plain = {0};
    json_unquote(&plain, value);
    JSON_MEMBERS (member, value)
        visit_values(member.value);
    JSON_ELEMENTS (element, value)
        visit_values(element.value);
}

/* The result is JSON, and masking it again changes nothing. */
static void check_redaction(struct text json)
{
    static const struct redaction_options options = {.masks_values = true};
    static struct redactor *redactor;
    struct error error;
    if (!redactor)
        redactor = redactor_new(&options, &error);
    AUTO_BUFFER once = {0};
    buffer_append(&once, redactor_apply(redactor, json));
    REQUIRE(is_json(buffer_text(&once)));
    REQUIRE(text_equal(buffer_text(&once), redactor_apply(redactor, buffer_text(&once))));
}

void fuzz_json(struct text input)
{
    AUTO_BUFFER quoted = {0};
    json_quote(&quoted, input);
    REQUIRE(is_json(buffer_text(&quoted)));
    check_redaction(buffer_text(&quoted));

    /* A space in front keeps the checker and the compactor from their short cuts. */
    AUTO_BUFFER spaced = {0}, compact = {0}, plain = {0};
    buffer_put(&spaced, ' ');
    buffer_append(&spaced, input);
    REQUIRE(is_json(input) == is_json(buffer_text(&spaced)));
    struct error error;
    if (!json_validate(&input, &error))
        return;
    json_compact(&compact, input);
    json_compact(&plain, buffer_text(&spaced));
    REQUIRE(text_equal(buffer_text(&compact), buffer_text(&plain)));
    visit_values(buffer_text(&compact));
    check_redaction(buffer_text(&compact));

    AUTO_TREE *parsed = tree_parse(buffer_text(&compact));
    AUTO_BUFFER printed = {0};
    tree_print(&printed, parsed);
    REQUIRE(is_json(buffer_text(&printed)));
}

static bool check_document(UNUSED void *context, struct text json, UNUSED struct error *error)
{
    REQUIRE(is_json(json));
    return true;
}

void fuzz_yaml(struct text input)
{
    struct error error;
    yaml_each_document("input", input, check_document, NULL, &error);
}

void fuzz_selector(struct text input)
{
    struct error error;
    SCOPED(selector_free) selector fields = {0};
    selector_parse_fields(input, &fields, &error);

    const struct text labels = TEXT("{\"a\":\"b\",\"n\":\"5\",\"empty\":\"\"}");
    SCOPED(selector_free) selector parsed = {0};
    if (selector_parse_labels(input, &parsed, &error))
        selector_matches_labels(&parsed, labels);

    if (!json_validate(&input, &error))
        return;
    AUTO_BUFFER object = {0};
    json_compact(&object, input);
    selector_object_holds(buffer_text(&object), labels);
    SCOPED(selector_free) selector read = {0};
    selector_read_object(buffer_text(&object), &read);
    AUTO_BUFFER written = {0};
    selector_write(&written, &read);
}

/* With durations and times, which are as short. */
void fuzz_quantity(struct text input)
{
    struct error error;
    quantity value, same_value;
    enum quantity_style style;
    if (quantity_parse(input, &value, &style)) {
        struct short_string spelled = quantity_format(value, style);
        REQUIRE(quantity_parse(text_of(spelled.text), &same_value, NULL) && value == same_value);
    }
    nanoseconds time, same_time;
    if (duration_parse(input, &time, &error))
        duration_format(time);
    if (time_parse(input, &time)) {
        struct short_string spelled = time_format(time, 9);
        REQUIRE(time_parse(text_of(spelled.text), &same_time) && time == same_time);
    }
}

void fuzz_fault(struct text input)
{
    AUTO_FREE char *text = text_copy(input);
    struct error error = {""};
    struct fault *fault = fault_parse(text, &error);
    REQUIRE(fault || *error.message);
    fault_free(fault);
    fault_free(fault_parse_pattern(text, &error));
}

void fuzz_scenario(struct text input)
{
    struct error error = {""};
    struct scenario *scenario = scenario_read("input", "input.yaml", input, NULL, &error);
    REQUIRE(scenario || *error.message);
    scenario_free(scenario);
}

/* Loading connects to nothing and runs no plugin. */
void fuzz_kubeconfig(struct text input)
{
    struct error error = {""};
    REQUIRE(file_write("input.kubeconfig", input, 0600, &error));
    struct kubeconfig config;
    REQUIRE(kubeconfig_load("input.kubeconfig", NULL, &config, &error) || *error.message);
    kubeconfig_free(&config);
}
