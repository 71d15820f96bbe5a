/* The rules of the search. Each looks at a word and at what follows it, and may give a span to
 * mask, after which reading goes on. To keep the cost linear, a rule that gives none looks no
 * further than WINDOW, or than the next place where it would start again. */
#pragma once

#include "tape/redaction/scan.h"

/* `rest` follows `word`, and goes on to the end of the text. */
typedef struct text rule(struct scan *scan, struct text word, struct text rest);

/* find_shapes.c */

/* In PEM, or as PuTTY writes it. */
struct text find_private_key(struct scan *scan, struct text word, struct text rest);

/* Tokens that say by their start who issued them. */
struct text find_issued_token(struct scan *scan, struct text word, struct text rest);

/* find_urls.c */

/* The user and password of a URL, or the path of a webhook. */
struct text find_in_url(struct scan *scan, struct text scheme, struct text rest);

/* A URL or an assignment that is itself a parameter of a URL. */
struct text find_percent_encoded(struct scan *scan, struct text word, struct text rest);

/* "user:password@tcp(host)" and Oracle's "user/password@host:1521". `rest` starts at the "@". */
struct text find_in_dsn(const struct scan *scan, struct text rest);

/* find_assignments.c */

/* "NAME=VALUE" and "NAME: VALUE". */
struct text find_assigned(struct scan *scan, struct text name, struct text rest);

/* The arguments of a call, as in "define('DB_PASSWORD', 'VALUE')". */
struct text find_second_argument(struct scan *scan, struct text word, struct text rest);

/* A ">" ends a tag of XML, or starts a password in an ACL of Redis. `rest` follows it. */
struct text find_after_angle(struct scan *scan, struct text rest);

/* Notes what the word says of a value that is yet to come. */
void note_names(struct scan *scan, struct text word, struct text rest);

/* find_words.c */

/* "--password VALUE", and "-pVALUE". */
struct text find_flag_value(struct scan *scan, struct text word, struct text rest);

/* "Bearer VALUE", "requirepass VALUE", "IDENTIFIED BY 'VALUE'". */
struct text find_next_word(struct scan *scan, struct text word, struct text rest);

/* Notes a program whose flags take a password, such as mysql. */
void note_program(struct search *search, struct text word);

/* find_messages.c */

/* A kubelet repeats a hook or a probe that failed, and a command that could not be started. */
struct text find_quoted_command(struct scan *scan, struct text word, struct text rest);

/* Variables as Go prints them or as flags set them, and the diff with which an apiserver refuses to
 * change a pod. */
struct text find_printed_variable(struct scan *scan, struct text word, struct text rest);

/* An apiserver's "PATH: Invalid value: VALUE". */
struct text find_refused_value(struct scan *scan, struct text word, struct text rest);
