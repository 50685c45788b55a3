#include "sweep/merge.h"

#include <string.h>

#include "base/format_versions.h"
#include "base/json_text.h"
#include "base/number.h"

enum { LISTED_SHARDS = 20, MOST_SHARD_BYTES = 512 << 20 };

static bool fail_as_foreign(const JsonText *document, const char *key, GError **error)
{
    return fail_at(
        error, json_text_place(document, key),
        "%s is missing or wrong; expected the output of `sweep --shard I/N --format json`", key);
}

/* A job's own lists may have no launch arguments, and the other keys are newer than release 1.0.0.
 */
static bool may_be_absent(const char *key)
{
    for (size_t i = 0; i < LAUNCHER_COUNT; i++)
        if (g_str_has_prefix(key, launcher_names[i]))
            return true;
    return g_strv_contains(
        (const char *const[]){"dropped_for_launcher", "shard_group", "recompute_modules",
                              "recompute_layers", "loss_chunks", "overlap", "low_ns", "high_ns",
                              "range_caveat", "excess_memory_bytes", "changes", "launch_sets",
                              "launch_removes", "rank_order", "precision", "attention", NULL},
        key);
}

/* Every other key must be there, though it may be null. */
static bool read_fields(const JsonText *document, json_object *object, const Field *fields,
                        void *target, GError **error)
{
    for (const Field *field = fields; field->name; field++) {
        json_object *value = NULL;
        if (!json_object_object_get_ex(object, field->name, &value) && !may_be_absent(field->name))
            return fail_as_foreign(document, field->name, error);
        if (value && !field_parse(field, target, json_object_get_string(value), field->name,
                                  (Place){document->source, 0}, error))
            return false;
    }
    return true;
}

static bool read_texts(json_object *array, GPtrArray *texts)
{
    if (!json_object_is_type(array, json_type_array))
        return false;
    for (size_t i = 0; i < json_object_array_length(array); i++) {
        json_object *item = json_object_array_get_idx(array, i);
        if (!json_object_is_type(item, json_type_string))
            return false;
        g_ptr_array_add(texts, g_strdup(json_object_get_string(item)));
    }
    return true;
}

static bool read_entry(const JsonText *document, const char *key, json_object *item,
                       const SweepOutcome *outcome, Entry *entry, GError **error)
{
    if (!read_fields(document, item, entry_fields, entry, error))
        return false;
    bool is_whole = entry->score_text &&
                    number_parse_real(entry->score_text, &entry->score, NULL) == NUMBER_OK &&
                    entry->step_ns != BYTES_UNSET && entry->schedule != CHOICE_UNSET &&
                    entry->scenario < outcome->scenario_count &&
                    (!entry_is_model(entry) ||
                     (entry->recompute != CHOICE_UNSET && entry->peak_memory_bytes != BYTES_UNSET));
    return (is_whole && read_texts(json_object_object_get(item, "flags"), entry->flags)) ||
           fail_as_foreign(document, key, error);
}

static bool read_entries(const JsonText *document, json_object *parent, const char *key,
                         SweepOutcome *outcome, GError **error)
{
    json_object *list = json_object_object_get(parent, key);
    if (!json_object_is_type(list, json_type_array))
        return fail_as_foreign(document, key, error);
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        Entry *entry = entry_new();
        g_ptr_array_add(outcome->ranking->entries, entry);
        if (!read_entry(document, key, json_object_array_get_idx(list, i), outcome, entry, error))
            return false;
    }
    return true;
}

static bool read_baseline(const JsonText *document, json_object *parent,
                          const SweepOutcome *outcome, Entry **baseline, GError **error)
{
    json_object *item = json_object_object_get(parent, "baseline");
    *baseline = item ? entry_new() : NULL;
    return !item || read_entry(document, "baseline", item, outcome, *baseline, error);
}

static bool read_varied(json_object *object, Ini *varied)
{
    enum { MOST_KEYS = 64 };
    if (!json_object_is_type(object, json_type_object) ||
        json_object_object_length(object) > MOST_KEYS)
        return false;
    json_object_object_foreach(object, key, value)
    {
        if (!value)
            return false;
        ini_set(varied, key, json_object_get_string(value), 0);
    }
    return true;
}

/* A shard of release 1.0.0 has none. */
static bool read_jobs(const JsonText *document, SweepOutcome *outcome, GError **error)
{
    json_object *list = json_object_object_get(document->root, "jobs");
    if (list && (!json_object_is_type(list, json_type_array) ||
                 json_object_array_length(list) != outcome->scenario_count))
        return fail_as_foreign(document, "jobs", error);
    for (size_t i = 0; list && i < outcome->scenario_count; i++) {
        json_object *item = json_object_array_get_idx(list, i);
        SweepJob *job = sweep_outcome_add_job(outcome);
        if (!read_varied(json_object_object_get(item, "varied"), job->varied))
            return fail_as_foreign(document, "varied", error);
        if (!read_baseline(document, item, outcome, &job->baseline, error) ||
            !read_entries(document, item, "results", outcome, error) ||
            !read_entries(document, item, "front", outcome, error))
            return false;
    }
    return true;
}

static bool read_document(const JsonText *document, Notes *notes, SweepOutcome *outcome,
                          GError **error)
{
    if (json_object_get_int(json_object_object_get(document->root, "format_version")) >
        JSON_FORMAT_VERSION)
        return fail_at(error, json_text_place(document, "format_version"),
                       "the file is from a newer stepsim; expected format_version %d",
                       JSON_FORMAT_VERSION);
    if (!read_fields(document, document->root, outcome_fields, outcome, error))
        return false;
    if (!outcome->fingerprint || outcome->top == 0 || outcome->shard.index >= outcome->shard.count)
        return fail_as_foreign(document, "shard", error);
    outcome->ranking = ranking_new(outcome->top);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    read_texts(json_object_object_get(document->root, "notes"), lines);
    for (guint i = 0; i < lines->len; i++)
        notes_add(notes, "%s", (const char *)lines->pdata[i]);
    /* A shard of release 1.0.0 has no such list. */
    read_texts(json_object_object_get(document->root, "not_modelled"),
               outcome->not_modelled->lines);
    /* The jobs come last, so that the copy of a layout that stays has its launch arguments. */
    json_object *root = document->root;
    return read_baseline(document, root, outcome, &outcome->baseline, error) &&
           read_entries(document, root, "results", outcome, error) &&
           read_entries(document, root, "front", outcome, error) &&
           read_entries(document, root, "scenarios", outcome, error) &&
           read_jobs(document, outcome, error);
}

SweepOutcome *sweep_outcome_read(TextReader *reader, Notes *notes, GError **error)
{
    const char *start = text_reader_peek(reader, error);
    if (start && !json_text_starts_object(start))
        error_set_at(error, (Place){text_reader_place(reader).source, 1},
                     "this is no shard; expected the output of `sweep --shard I/N --format json`");
    g_autoptr(JsonText) document = start && json_text_starts_object(start)
                                       ? json_text_read_up_to(reader, MOST_SHARD_BYTES, error)
                                       : NULL;
    g_autoptr(SweepOutcome) outcome = sweep_outcome_new();
    return document && read_document(document, notes, outcome, error) ? g_steal_pointer(&outcome)
                                                                      : NULL;
}

static bool check_shard(const SweepOutcome *first, const SweepOutcome *shard,
                        const char *first_path, const char *path, const char **seen, GError **error)
{
    Place place = {path, 0};
    if (strcmp(shard->fingerprint, first->fingerprint) != 0)
        return fail_at(error, place,
                       "the shard does not match %s; expected the same flags, input files and "
                       "version of stepsim",
                       first_path);
    if (shard->shard.count != first->shard.count)
        return fail_at(error, place, "shard %u/%u does not match %s, which is one of %u",
                       shard->shard.index, shard->shard.count, first_path, first->shard.count);
    if (seen[shard->shard.index])
        return fail_at(error, place, "shard %u/%u is repeated; %s has it too", shard->shard.index,
                       shard->shard.count, seen[shard->shard.index]);
    if (shard->is_partial)
        return fail_at(error, place,
                       "shard %u/%u was stopped and is partial; expected it to be run again",
                       shard->shard.index, shard->shard.count);
    seen[shard->shard.index] = path;
    return true;
}

static bool check_complete(const char *const *seen, uint32_t count, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    uint32_t missing = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!seen[i] && missing++ < LISTED_SHARDS)
            g_string_append_printf(list, "%s%u/%u", list->len > 0 ? ", " : "", i, count);
    return missing == 0 || fail_at(error, ((Place){"--merge", 0}), "%u shard%s missing: %s%s",
                                   missing, missing == 1 ? " is" : "s are", list->str,
                                   missing > LISTED_SHARDS ? " and more" : "");
}

static const Entry *winner_of(SweepOutcome *outcome)
{
    ranking_settle(outcome->ranking);
    return outcome->ranking->top->len > 0 ? outcome->ranking->top->pdata[0] : NULL;
}

/* They are about a shard's own winner. */
static void take_baseline(SweepOutcome *whole, SweepOutcome *shard)
{
    g_clear_pointer(&whole->baseline, entry_free);
    whole->baseline = g_steal_pointer(&shard->baseline);
    char **const texts[][2] = {{&whole->changes, &shard->changes},
                               {&whole->launch_sets, &shard->launch_sets},
                               {&whole->launch_removes, &shard->launch_removes}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_free(*texts[i][0]);
        *texts[i][0] = g_steal_pointer(texts[i][1]);
    }
}

static void absorb(SweepOutcome *whole, SweepOutcome *shard)
{
    whole->candidates += shard->candidates;
    whole->feasible += shard->feasible;
    whole->simulated += shard->simulated;
    for (Drop drop = 0; drop < DROP_COUNT; drop++)
        whole->dropped[drop] += shard->dropped[drop];
    if (shard->closest_excess_bytes < whole->closest_excess_bytes) {
        whole->closest_excess_bytes = shard->closest_excess_bytes;
        g_free(whole->closest_flags);
        whole->closest_flags = g_steal_pointer(&shard->closest_flags);
    }
    if (shard->jobs->len != whole->jobs->len)
        g_ptr_array_set_size(whole->jobs, 0);
    const Entry *rival = winner_of(shard);
    uint64_t rival_order = rival ? rival->order : 0;
    ranking_absorb(whole->ranking, shard->ranking);
    if (rival && winner_of(whole)->order == rival_order)
        take_baseline(whole, shard);
}

SweepOutcome *sweep_merge(char *const *paths, Progress *progress, Notes *notes, GError **error)
{
    g_autoptr(SweepOutcome) whole = NULL;
    g_autofree const char **seen = NULL;
    for (size_t i = 0; paths[i]; i++) {
        g_autoptr(TextReader) reader = text_reader_open(paths[i], progress, error);
        g_autoptr(SweepOutcome) shard = reader ? sweep_outcome_read(reader, notes, error) : NULL;
        if (!shard)
            return NULL;
        if (!whole)
            seen = g_new0(const char *, shard->shard.count);
        if (!check_shard(whole ? whole : shard, shard, paths[0], paths[i], seen, error))
            return NULL;
        if (whole)
            absorb(whole, shard);
        else
            whole = g_steal_pointer(&shard);
        ranking_settle(whole->ranking);
    }
    if (!whole) {
        error_set_at(error, PLACE_CALL,
                     "there is nothing to merge; expected the shards' JSON files");
        return NULL;
    }
    if (!check_complete(seen, whole->shard.count, error))
        return NULL;
    whole->shard = (Shard){0, 1};
    if (whole->feasible > 0) {
        g_clear_pointer(&whole->closest_flags, g_free);
        whole->closest_excess_bytes = BYTES_UNSET;
    }
    return g_steal_pointer(&whole);
}
