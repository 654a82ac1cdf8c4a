/* How PPMd's tree of contexts grows. Functions that give false or 0 have found the arena full. */
#include "ppmd.h"

#define MOST_FREQUENCY 124
#define HIT_WEIGHT 4

static PpmdRef successor_of(const PpmdState *state)
{
    return state->successor_low | (PpmdRef)state->successor_high << 16;
}

static void set_successor(PpmdState *state, PpmdRef successor)
{
    state->successor_low = (uint16_t)successor;
    state->successor_high = (uint16_t)(successor >> 16);
}

static PpmdRef ref_of(const PpmdModel *model, const PpmdContext *context)
{
    return (PpmdRef)((const uint8_t *)context - model->arena.base);
}

static unsigned units_for(unsigned state_count)
{
    return (state_count + 1) / 2;
}

/* A context has every symbol of the longer ones that end in it, so this always finds one. */
static PpmdState *find_state(const PpmdModel *model, PpmdContext *context, uint8_t symbol)
{
    PpmdState *state = ppmd_states(model, context);
    if (context->state_count > 1)
        while (state->symbol != symbol)
            state++;
    return state;
}

static PpmdState *swap_with_previous(PpmdState *state)
{
    PpmdState moved = *state;
    *state = state[-1];
    state[-1] = moved;
    return state - 1;
}

void ppmd_restart(PpmdModel *model)
{
    ppmd_arena_clear(&model->arena);
    PpmdContext *root = ppmd_context(model, ppmd_allocate_context(&model->arena));
    *root = (PpmdContext){.state_count = PPMD_SYMBOLS,
                          .total = PPMD_SYMBOLS + 1,
                          .states = ppmd_allocate(&model->arena, units_for(PPMD_SYMBOLS))};
    PpmdState *states = ppmd_states(model, root);
    for (unsigned i = 0; i < PPMD_SYMBOLS; i++)
        states[i] = (PpmdState){.symbol = (uint8_t)i, .frequency = 1};
    model->longest = root;
    model->context = root;
    model->found = states;
    model->order_fall = model->most_order;
    model->is_full = false;
}

/* ---- Rescaling ---- */

static void keep_only_first(PpmdModel *model, unsigned escape)
{
    PpmdContext *context = model->context;
    PpmdState only = *ppmd_states(model, context);
    do {
        only.frequency -= only.frequency / 2;
        escape /= 2;
    } while (escape > 1);
    ppmd_release(&model->arena, context->states, units_for(context->state_count));
    context->state_count = 1;
    model->found = ppmd_states(model, context);
    *model->found = only;
}

/* Halves the context's frequencies, sorts its states by them, and drops those that reach 0. */
static void rescale(PpmdModel *model)
{
    PpmdContext *context = model->context;
    PpmdState *states = ppmd_states(model, context);
    for (PpmdState *state = model->found; state != states;)
        state = swap_with_previous(state);
    states->frequency += HIT_WEIGHT;

    unsigned escape = context->total + HIT_WEIGHT;
    unsigned rounding = model->order_fall != 0;
    unsigned sum = 0;
    unsigned kept_count = 0;
    for (unsigned i = 0; i < context->state_count; i++) {
        PpmdState *state = &states[i];
        escape -= state->frequency;
        state->frequency = (uint8_t)((state->frequency + rounding) / 2);
        sum += state->frequency;
        kept_count += state->frequency > 0;
        while (state != states && state->frequency > state[-1].frequency)
            state = swap_with_previous(state);
    }
    escape += context->state_count - kept_count;
    if (kept_count == 1) {
        keep_only_first(model, escape);
        return;
    }
    context->states = ppmd_shrink(&model->arena, context->states, units_for(context->state_count),
                                  units_for(kept_count));
    context->state_count = (uint16_t)kept_count;
    context->total = (uint16_t)(sum + escape - escape / 2);
    model->found = ppmd_states(model, context);
}

/* ---- New contexts ---- */

/* The frequency with which a new context starts, from what its suffix knows of the symbol. */
static uint8_t inherited_frequency(const PpmdModel *model, PpmdContext *suffix, uint8_t symbol)
{
    const PpmdState *state = find_state(model, suffix, symbol);
    if (suffix->state_count == 1)
        return state->frequency;
    unsigned own = state->frequency - 1U;
    unsigned others = (unsigned)suffix->total - suffix->state_count - own;
    if (2 * own <= others)
        return 5 * own > others ? 2 : 1;
    return (uint8_t)(1 + (2 * own + 3 * others - 1) / (2 * others));
}

/* The found state points into the text, and so may its twins in shorter contexts. Gives each a real
 * context that predicts the text's next byte, and returns the longest. */
static PpmdRef make_successors(PpmdModel *model, bool skips_found)
{
    PpmdState *waiting[PPMD_MOST_ORDER + 1];
    size_t count = 0;
    if (!skips_found)
        waiting[count++] = model->found;
    PpmdRef text = successor_of(model->found);
    PpmdRef suffix = ref_of(model, model->context);
    while (ppmd_context(model, suffix)->suffix) {
        suffix = ppmd_context(model, suffix)->suffix;
        PpmdState *twin = find_state(model, ppmd_context(model, suffix), model->found->symbol);
        if (successor_of(twin) != text) {
            suffix = successor_of(twin);
            break;
        }
        waiting[count++] = twin;
    }
    if (count == 0)
        return suffix;

    PpmdState next = {.symbol = model->arena.base[text]};
    next.frequency = inherited_frequency(model, ppmd_context(model, suffix), next.symbol);
    set_successor(&next, text + 1);
    while (count > 0) {
        PpmdRef made = ppmd_allocate_context(&model->arena);
        if (!made)
            return 0;
        PpmdContext *context = ppmd_context(model, made);
        *context = (PpmdContext){.state_count = 1, .suffix = suffix};
        *ppmd_states(model, context) = next;
        set_successor(waiting[--count], made);
        suffix = made;
    }
    return suffix;
}

/* ---- New states ---- */

/* Makes room for one more state, and raises the escape's frequency. Gives the states, or NULL. */
static PpmdState *widen(PpmdModel *model, PpmdContext *context)
{
    unsigned count = context->state_count;
    unsigned found_count = model->context->state_count;
    PpmdState first = *ppmd_states(model, context);
    PpmdRef ref = context->states;
    if (count == 1)
        ref = ppmd_allocate(&model->arena, 1);
    else if (count % 2 == 0)
        ref = ppmd_grow_by_one(&model->arena, ref, units_for(count));
    if (!ref)
        return NULL;
    context->states = ref;
    context->state_count++;
    PpmdState *states = ppmd_states(model, context);
    if (count > 1) {
        if (4 * count <= found_count && context->total <= 8 * count)
            context->total += 2;
        if (2 * count < found_count)
            context->total++;
        return states;
    }
    if (first.frequency < MOST_FREQUENCY / 4 - 1)
        first.frequency *= 2;
    else
        first.frequency = MOST_FREQUENCY - 4;
    states[0] = first;
    context->total = (uint16_t)(first.frequency + model->first_escape + (found_count > 3));
    return states;
}

/* Adds the found symbol to a longer context, which escaped. */
static bool add_state(PpmdModel *model, PpmdContext *context, PpmdRef successor)
{
    PpmdState *states = widen(model, context);
    if (!states)
        return false;
    const PpmdState *found = model->found;
    unsigned others =
        (unsigned)model->context->total - model->context->state_count - (found->frequency - 1U);
    unsigned weight = 2U * found->frequency * (context->total + 6U);
    unsigned scale = others + context->total;
    PpmdState *added = &states[context->state_count - 1];
    added->symbol = found->symbol;
    set_successor(added, successor);
    if (weight < 6 * scale) {
        added->frequency = (uint8_t)(1 + (weight > scale) + (weight >= 4 * scale));
        context->total += 3;
    } else {
        added->frequency =
            (uint8_t)(4 + (weight >= 9 * scale) + (weight >= 12 * scale) + (weight >= 15 * scale));
        context->total += added->frequency;
    }
    return true;
}

/* A symbol that is still rare counts a little in the next shorter context too. */
static void credit_suffix(PpmdModel *model)
{
    if (model->found->frequency >= MOST_FREQUENCY / 4 || !model->context->suffix)
        return;
    PpmdContext *suffix = ppmd_context(model, model->context->suffix);
    PpmdState *state = find_state(model, suffix, model->found->symbol);
    if (suffix->state_count == 1) {
        if (state->frequency < 32)
            state->frequency++;
        return;
    }
    if (state != ppmd_states(model, suffix) && state->frequency >= state[-1].frequency)
        state = swap_with_previous(state);
    if (state->frequency < MOST_FREQUENCY - 9) {
        state->frequency += 2;
        suffix->total += 2;
    }
}

/* Adds the found symbol to the text and to the contexts that escaped. Gives the next context. */
static PpmdRef extend(PpmdModel *model)
{
    PpmdArena *arena = &model->arena;
    arena->base[arena->text_end++] = model->found->symbol;
    if (arena->text_end >= arena->units_start)
        return 0;
    PpmdRef successor = arena->text_end;
    PpmdRef next = successor_of(model->found);
    if (!next) {
        set_successor(model->found, successor);
        next = ref_of(model, model->context);
    } else {
        if (next <= arena->text_end)
            next = make_successors(model, false);
        if (!next)
            return 0;
        model->order_fall--;
        if (model->order_fall == 0) {
            successor = next;
            arena->text_end -= model->longest != model->context;
        }
    }
    for (PpmdContext *context = model->longest; context != model->context;
         context = ppmd_context(model, context->suffix))
        if (!add_state(model, context, successor))
            return 0;
    return next;
}

static PpmdRef update(PpmdModel *model)
{
    credit_suffix(model);
    if (model->order_fall > 0)
        return extend(model);
    PpmdRef next = make_successors(model, true);
    set_successor(model->found, next);
    return next;
}

static void count_hit(PpmdModel *model, PpmdState *state, PpmdHit hit)
{
    model->found = state;
    if (hit == PPMD_HIT_ONLY) {
        if (state->frequency < 128)
            state->frequency++;
        return;
    }
    state->frequency += HIT_WEIGHT;
    model->context->total += HIT_WEIGHT;
    if (hit == PPMD_HIT_LATER) {
        if (state->frequency <= state[-1].frequency)
            return;
        model->found = swap_with_previous(state);
    }
    if (model->found->frequency > MOST_FREQUENCY)
        rescale(model);
}

void ppmd_learn(PpmdModel *model, PpmdState *state, PpmdHit hit)
{
    count_hit(model, state, hit);
    PpmdRef next = successor_of(model->found);
    if (model->order_fall > 0 || next <= model->arena.text_end)
        next = update(model);
    model->is_full = !next;
    model->context = ppmd_context(model, next);
    model->longest = model->context;
}
