/* The steps of a scenario. A new kind is a row of the table in steps.c, and its two functions. */
#pragma once

#include "scenario/step.h"

void parse_state_free(struct parse_state *state);

/* `step` starts as zeros, and borrows from `node`. Free it even after a failure. */
bool step_parse(struct parse_state *state, const struct yaml *node, struct step *step);
void step_free(struct step *step);

/* Gives the step a turn. It gets more for as long as this returns STEP_WAITING. */
enum step_result step_take(struct step_context *steps, struct step *step);

/* A step that stands in no file. It lasts for ever. */
struct step *step_of_move(enum clean_move move);

/* `name` may be NULL. */
bool step_check_fault(struct parse_state *state, const struct yaml *node, const char *name);
bool step_start_fault(struct step_context *steps, const char *text, const char *name);
