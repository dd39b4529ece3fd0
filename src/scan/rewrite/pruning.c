/*
 * The formula is not parsed: any name or string in it, or in the options, may refer to a column. A
 * formula with an error must raise it at its first row, as on the ordinary plan, and with a hint
 * that has seen every column. So a name that may be a misspelled column prevents pruning.
 */
#include "scan/rewrite/pruning.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "core/base/dictionary.h"
#include "core/base/host.h"
#include "formula/parser/ast.h"
#include "formula/parser/lexer.h"
#include "pg/support/text.h"

typedef struct ColumnUsage {
    Dictionary *names; /* in lower case */
    List *used;        /* indexes in `names`, in order of first use */
} ColumnUsage;

const Const *evaluate_constant(Node *expression, ParamListInfo parameters) {
    PlannerGlobal global = {.type = T_PlannerGlobal, .boundParams = parameters};
    PlannerInfo root = {.type = T_PlannerInfo, .glob = &global};
    if (contain_var_clause(expression))
        return nullptr;
    const Const *value = (Const *)eval_const_expressions(&root, copyObject(expression));
    return IsA(value, Const) && !value->constisnull ? value : nullptr;
}

/* Marks the columns that match `name`, and returns whether there is one. */
static bool mark_columns(ColumnUsage *usage, const char *name) {
    const char *folded = host_fold_case(name);
    int index = dictionary_find(usage->names, folded, strlen(folded));
    if (index != NOT_FOUND)
        usage->used = list_append_unique_int(usage->used, index);
    return index != NOT_FOUND;
}

static bool is_word_in(const char *word, const char *const *words, size_t word_count) {
    for (size_t i = 0; i < word_count; i++)
        if (pg_strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

/*
 * Returns whether `token`, between `previous` and `next`, can only be a column. Other names are
 * functions, keywords and their values, constants, and the quoted level in g == "west".
 */
static bool is_column_reference(const Token *previous, const Token *token, const Token *next) {
    static const char *const constants[] = {"true", "false", "inf", "pi", "np.inf", "np.pi"};
    bool is_compared = is_symbol_in(*previous, (char[]){SYMBOL_EQUAL, SYMBOL_NOT_EQUAL, '\0'});
    return token->kind == TOKEN_NAME && !is_symbol_in(*next, "(") && !is_symbol_in(*next, "=") &&
           !is_symbol_in(*previous, "=") &&
           !is_word_in(token->text, constants, lengthof(constants)) &&
           !(is_compared && token->formula[token->offset] == '"');
}

/* Returns whether `token` is the function Q, whose string argument is a column name. */
static bool is_quoting_function(const Token *token, const Token *next) {
    return token->kind == TOKEN_NAME && is_symbol_in(*next, "(") &&
           pg_strcasecmp(token->text, "q") == 0;
}

static bool mark_token_columns(ColumnUsage *usage, const char *formula) {
    bool expects_column = false;
    Token previous = {};
    for (Token token = read_token(formula, 0); token.kind != TOKEN_END;) {
        CHECK_FOR_INTERRUPTS();
        Token next = read_token(formula, token.end);
        if (is_symbol_in(token, "."))
            return false;
        if (token.kind == TOKEN_NAME || token.kind == TOKEN_TEXT) {
            if (!mark_columns(usage, token.text) &&
                (expects_column || is_column_reference(&previous, &token, &next)))
                return false;
            expects_column = is_quoting_function(&token, &next);
        }
        previous = token;
        token = next;
    }
    return true;
}

/* Marks the columns of the UTF-8 `formula`, and returns whether the others are unnecessary. */
static bool mark_formula_columns(ColumnUsage *usage, const char *formula) {
    if (formula == nullptr || strlen(formula) > MAX_FORMULA_SIZE)
        return false;
    MemoryContext caller = CurrentMemoryContext;
    volatile bool is_complete = false;
    /* The lexer holds no resource, so its error needs no subtransaction. */
    PG_TRY();
    {
        is_complete = mark_token_columns(usage, formula);
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(caller);
        if (geterrcode() != ERRCODE_SYNTAX_ERROR)
            PG_RE_THROW();
        FlushErrorState();
    }
    PG_END_TRY();
    return is_complete;
}

/* As mark_formula_columns, for the strings in the values of `options`. */
static bool mark_option_columns(ColumnUsage *usage, Jsonb *options) {
    static const char *const keyword_options[] = {"family", "link", "vcov", "weight_type"};
    JsonbIterator *iterator = JsonbIteratorInit(&options->root);
    bool is_keyword = false;
    JsonbValue value;
    for (JsonbIteratorToken kind;
         (kind = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE;) {
        if ((kind != WJB_KEY && kind != WJB_VALUE && kind != WJB_ELEM) || value.type != jbvString)
            continue;
        const char *string = try_to_utf8(pnstrdup(value.val.string.val, value.val.string.len));
        if (string == nullptr)
            return false;
        if (kind == WJB_KEY) {
            is_keyword = is_word_in(string, keyword_options, lengthof(keyword_options));
            continue;
        }
        /* A string may be a name as it is, or names in the syntax of a formula. */
        bool is_name = mark_columns(usage, string);
        if (!mark_formula_columns(usage, string) && !is_name && !is_keyword)
            return false;
    }
    return true;
}

static bool mark_call_columns(ColumnUsage *usage, const RowCall *call, ParamListInfo parameters) {
    const Const *formula = evaluate_constant(*call->formula, parameters);
    if (formula == nullptr ||
        !mark_formula_columns(usage, try_to_utf8(TextDatumGetCString(formula->constvalue))))
        return false;
    ListCell *cell;
    foreach (cell, call->options) {
        const Const *options = evaluate_constant(lfirst(cell), parameters);
        if (options == nullptr || options->consttype != JSONBOID ||
            !mark_option_columns(usage, DatumGetJsonbP(options->constvalue)))
            return false;
    }
    return true;
}

RowExpr *prune_row(const RowExpr *row, const RowCall *call, ParamListInfo parameters) {
    if (call->formula == nullptr)
        return nullptr;
    int column_count = list_length(row->args);
    int *name_indexes = NEW(int, column_count);
    ColumnUsage usage = {dictionary_create(name_indexes), NIL};
    for (int i = 0; i < column_count; i++) {
        const char *name = try_to_utf8(strVal(list_nth(row->colnames, i)));
        if (name == nullptr)
            return nullptr;
        name = host_fold_case(name);
        name_indexes[i] = dictionary_intern(usage.names, name, strlen(name));
    }
    if (!mark_call_columns(&usage, call, parameters))
        return nullptr;

    RowExpr *pruned = makeNode(RowExpr);
    *pruned = *row;
    pruned->args = pruned->colnames = NIL;
    /* In the formula's order, adjacent float8 fields are read with one copy. */
    ListCell *cell;
    foreach (cell, usage.used)
        for (int i = 0; i < column_count; i++)
            if (name_indexes[i] == lfirst_int(cell)) {
                pruned->args = lappend(pruned->args, list_nth(row->args, i));
                pruned->colnames = lappend(pruned->colnames, list_nth(row->colnames, i));
            }
    return pruned->args != NIL ? pruned : nullptr;
}
