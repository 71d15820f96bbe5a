/* The steps that change objects. Each has the two functions of a `struct step_kind`. */
#pragma once

#include "scenario/step.h"

bool parse_create(struct parse_state *state, struct step *step);
enum step_result take_create(struct step_context *steps, struct step *step);
enum step_result take_apply(struct step_context *steps, struct step *step);

bool parse_patch(struct parse_state *state, struct step *step);
enum step_result take_patch(struct step_context *steps, struct step *step);

bool parse_amend(struct parse_state *state, struct step *step);
enum step_result take_amend(struct step_context *steps, struct step *step);

bool parse_delete(struct parse_state *state, struct step *step);
enum step_result take_delete(struct step_context *steps, struct step *step);

bool parse_bind(struct parse_state *state, struct step *step);
enum step_result take_bind(struct step_context *steps, struct step *step);
