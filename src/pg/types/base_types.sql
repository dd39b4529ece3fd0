#define BUILTIN_FUNCTION(name, parameters, result, builtin) \
    CREATE FUNCTION name parameters RETURNS result \
        AS builtin LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE; \
    COMMENT ON FUNCTION name parameters IS 'supports an operator class';

#define COMPARISON_OPERATOR(type, name, symbol, commutator, negator, builtin, ...) \
    BUILTIN_FUNCTION(type##_##name, (type, type), boolean, builtin) \
    CREATE OPERATOR symbol (LEFTARG = type, RIGHTARG = type, FUNCTION = type##_##name, \
        COMMUTATOR = commutator, NEGATOR = negator, __VA_ARGS__); \
    COMMENT ON OPERATOR symbol (type, type) IS 'compares two values as they are stored';

/* The arguments after `type` are the built-in functions that implement its operators. */
#define OPERATOR_CLASSES(type, equal, not_equal, less, less_equal, greater, greater_equal, compare, hash32, hash64) \
    COMPARISON_OPERATOR(type, eq, =, =, <>, equal, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES) \
    COMPARISON_OPERATOR(type, ne, <>, <>, =, not_equal, RESTRICT = neqsel, JOIN = neqjoinsel) \
    COMPARISON_OPERATOR(type, lt, <, >, >=, less, RESTRICT = scalarltsel) \
    COMPARISON_OPERATOR(type, le, <=, >=, >, less_equal, RESTRICT = scalarlesel) \
    COMPARISON_OPERATOR(type, gt, >, <, <=, greater, RESTRICT = scalargtsel) \
    COMPARISON_OPERATOR(type, ge, >=, <=, <, greater_equal, RESTRICT = scalargesel) \
    BUILTIN_FUNCTION(type##_cmp, (type, type), integer, compare) \
    BUILTIN_FUNCTION(type##_hash, (type), integer, hash32) \
    BUILTIN_FUNCTION(type##_hash_extended, (type, bigint), bigint, hash64) \
    CREATE OPERATOR CLASS type##_ops DEFAULT FOR TYPE type USING btree AS \
        OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, \
        FUNCTION 1 type##_cmp(type, type); \
    CREATE OPERATOR CLASS type##_ops DEFAULT FOR TYPE type USING hash AS \
        OPERATOR 1 =, FUNCTION 1 type##_hash(type), FUNCTION 2 type##_hash_extended(type, bigint); \
    COMMENT ON OPERATOR CLASS type##_ops USING btree IS 'orders values as they are stored'; \
    COMMENT ON OPERATOR FAMILY type##_ops USING btree IS 'orders values as they are stored'; \
    COMMENT ON OPERATOR CLASS type##_ops USING hash IS 'hashes values as they are stored'; \
    COMMENT ON OPERATOR FAMILY type##_ops USING hash IS 'hashes values as they are stored';

#define IO_FUNCTION(name, parameter, result) \
    CREATE FUNCTION name(parameter) RETURNS result \
        AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10; \
    COMMENT ON FUNCTION name(parameter) IS 'input or output of a type';

/* Both types are compared and hashed bytewise, with the functions of bytea. */
#define BASE_TYPE(type, comment) \
    CREATE TYPE type; \
    IO_FUNCTION(type##_in, cstring, type) \
    IO_FUNCTION(type##_out, type, cstring) \
    IO_FUNCTION(type##_recv, internal, type) \
    IO_FUNCTION(type##_send, type, bytea) \
    CREATE TYPE type (INPUT = type##_in, OUTPUT = type##_out, RECEIVE = type##_recv, \
        SEND = type##_send, ALIGNMENT = double, STORAGE = extended); \
    COMMENT ON TYPE type IS comment; \
    COMMENT ON TYPE type[] IS comment; \
    OPERATOR_CLASSES(type, 'byteaeq', 'byteane', 'bytealt', 'byteale', 'byteagt', 'byteage', \
        'byteacmp', 'hashvarlena', 'hashvarlenaextended')

BASE_TYPE(linreg_stats, 'the cross products of a regression: store, merge, subtract and fit them')
BASE_TYPE(linreg_detail, 'the internal representation of a fitted model, at full precision')
