\echo Use "CREATE EXTENSION linreg" to load this file. \quit
CREATE TYPE linreg_stats;
CREATE FUNCTION linreg_stats_in(cstring) RETURNS linreg_stats AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION linreg_stats_in(cstring) IS 'input or output of a type';
CREATE FUNCTION linreg_stats_out(linreg_stats) RETURNS cstring AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION linreg_stats_out(linreg_stats) IS 'input or output of a type';
CREATE FUNCTION linreg_stats_recv(internal) RETURNS linreg_stats AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION linreg_stats_recv(internal) IS 'input or output of a type';
CREATE FUNCTION linreg_stats_send(linreg_stats) RETURNS bytea AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION linreg_stats_send(linreg_stats) IS 'input or output of a type';
CREATE TYPE linreg_stats (INPUT = linreg_stats_in, OUTPUT = linreg_stats_out, RECEIVE = linreg_stats_recv, SEND = linreg_stats_send, ALIGNMENT = double, STORAGE = extended);
COMMENT ON TYPE linreg_stats IS 'the cross products of a regression: store, merge, subtract and fit them';
COMMENT ON TYPE linreg_stats[] IS 'the cross products of a regression: store, merge, subtract and fit them';
CREATE FUNCTION linreg_stats_eq (linreg_stats, linreg_stats) RETURNS boolean AS 'byteaeq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_stats_eq (linreg_stats, linreg_stats) IS 'supports an operator class';
CREATE OPERATOR = (LEFTARG = linreg_stats, RIGHTARG = linreg_stats, FUNCTION = linreg_stats_eq, COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR = (linreg_stats, linreg_stats) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_stats_ne (linreg_stats, linreg_stats) RETURNS boolean AS 'byteane' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_stats_ne (linreg_stats, linreg_stats) IS 'supports an operator class';
CREATE OPERATOR <> (LEFTARG = linreg_stats, RIGHTARG = linreg_stats, FUNCTION = linreg_stats_ne, COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR <> (linreg_stats, linreg_stats) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_stats_lt (linreg_stats, linreg_stats) RETURNS boolean AS 'bytealt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_stats_lt (linreg_stats, linreg_stats) IS 'supports an operator class';
CREATE OPERATOR < (LEFTARG = linreg_stats, RIGHTARG = linreg_stats, FUNCTION = linreg_stats_lt, COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel);
COMMENT ON OPERATOR < (linreg_stats, linreg_stats) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_stats_le (linreg_stats, linreg_stats) RETURNS boolean AS 'byteale' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_stats_le (linreg_stats, linreg_stats) IS 'supports an operator class';
CREATE OPERATOR <= (LEFTARG = linreg_stats, RIGHTARG = linreg_stats, FUNCTION = linreg_stats_le, COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel);
COMMENT ON OPERATOR <= (linreg_stats, linreg_stats) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_stats_gt (linreg_stats, linreg_stats) RETURNS boolean AS 'byteagt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_stats_gt (linreg_stats, linreg_stats) IS 'supports an operator class';
CREATE OPERATOR > (LEFTARG = linreg_stats, RIGHTARG = linreg_stats, FUNCTION = linreg_stats_gt, COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel);
COMMENT ON OPERATOR > (linreg_stats, linreg_stats) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_stats_ge (linreg_stats, linreg_stats) RETURNS boolean AS 'byteage' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_stats_ge (linreg_stats, linreg_stats) IS 'supports an operator class';
CREATE OPERATOR >= (LEFTARG = linreg_stats, RIGHTARG = linreg_stats, FUNCTION = linreg_stats_ge, COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel);
COMMENT ON OPERATOR >= (linreg_stats, linreg_stats) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_stats_cmp (linreg_stats, linreg_stats) RETURNS integer AS 'byteacmp' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_stats_cmp (linreg_stats, linreg_stats) IS 'supports an operator class';
CREATE FUNCTION linreg_stats_hash (linreg_stats) RETURNS integer AS 'hashvarlena' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_stats_hash (linreg_stats) IS 'supports an operator class';
CREATE FUNCTION linreg_stats_hash_extended (linreg_stats, bigint) RETURNS bigint AS 'hashvarlenaextended' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_stats_hash_extended (linreg_stats, bigint) IS 'supports an operator class';
CREATE OPERATOR CLASS linreg_stats_ops DEFAULT FOR TYPE linreg_stats USING btree AS OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 linreg_stats_cmp(linreg_stats, linreg_stats);
CREATE OPERATOR CLASS linreg_stats_ops DEFAULT FOR TYPE linreg_stats USING hash AS OPERATOR 1 =, FUNCTION 1 linreg_stats_hash(linreg_stats), FUNCTION 2 linreg_stats_hash_extended(linreg_stats, bigint);
COMMENT ON OPERATOR CLASS linreg_stats_ops USING btree IS 'orders values as they are stored';
COMMENT ON OPERATOR FAMILY linreg_stats_ops USING btree IS 'orders values as they are stored';
COMMENT ON OPERATOR CLASS linreg_stats_ops USING hash IS 'hashes values as they are stored';
COMMENT ON OPERATOR FAMILY linreg_stats_ops USING hash IS 'hashes values as they are stored';
CREATE TYPE linreg_detail;
CREATE FUNCTION linreg_detail_in(cstring) RETURNS linreg_detail AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION linreg_detail_in(cstring) IS 'input or output of a type';
CREATE FUNCTION linreg_detail_out(linreg_detail) RETURNS cstring AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION linreg_detail_out(linreg_detail) IS 'input or output of a type';
CREATE FUNCTION linreg_detail_recv(internal) RETURNS linreg_detail AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION linreg_detail_recv(internal) IS 'input or output of a type';
CREATE FUNCTION linreg_detail_send(linreg_detail) RETURNS bytea AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION linreg_detail_send(linreg_detail) IS 'input or output of a type';
CREATE TYPE linreg_detail (INPUT = linreg_detail_in, OUTPUT = linreg_detail_out, RECEIVE = linreg_detail_recv, SEND = linreg_detail_send, ALIGNMENT = double, STORAGE = extended);
COMMENT ON TYPE linreg_detail IS 'what functions need of a fitted model, at full accuracy';
COMMENT ON TYPE linreg_detail[] IS 'what functions need of a fitted model, at full accuracy';
CREATE FUNCTION linreg_detail_eq (linreg_detail, linreg_detail) RETURNS boolean AS 'byteaeq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_detail_eq (linreg_detail, linreg_detail) IS 'supports an operator class';
CREATE OPERATOR = (LEFTARG = linreg_detail, RIGHTARG = linreg_detail, FUNCTION = linreg_detail_eq, COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR = (linreg_detail, linreg_detail) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_detail_ne (linreg_detail, linreg_detail) RETURNS boolean AS 'byteane' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_detail_ne (linreg_detail, linreg_detail) IS 'supports an operator class';
CREATE OPERATOR <> (LEFTARG = linreg_detail, RIGHTARG = linreg_detail, FUNCTION = linreg_detail_ne, COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR <> (linreg_detail, linreg_detail) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_detail_lt (linreg_detail, linreg_detail) RETURNS boolean AS 'bytealt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_detail_lt (linreg_detail, linreg_detail) IS 'supports an operator class';
CREATE OPERATOR < (LEFTARG = linreg_detail, RIGHTARG = linreg_detail, FUNCTION = linreg_detail_lt, COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel);
COMMENT ON OPERATOR < (linreg_detail, linreg_detail) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_detail_le (linreg_detail, linreg_detail) RETURNS boolean AS 'byteale' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_detail_le (linreg_detail, linreg_detail) IS 'supports an operator class';
CREATE OPERATOR <= (LEFTARG = linreg_detail, RIGHTARG = linreg_detail, FUNCTION = linreg_detail_le, COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel);
COMMENT ON OPERATOR <= (linreg_detail, linreg_detail) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_detail_gt (linreg_detail, linreg_detail) RETURNS boolean AS 'byteagt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_detail_gt (linreg_detail, linreg_detail) IS 'supports an operator class';
CREATE OPERATOR > (LEFTARG = linreg_detail, RIGHTARG = linreg_detail, FUNCTION = linreg_detail_gt, COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel);
COMMENT ON OPERATOR > (linreg_detail, linreg_detail) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_detail_ge (linreg_detail, linreg_detail) RETURNS boolean AS 'byteage' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_detail_ge (linreg_detail, linreg_detail) IS 'supports an operator class';
CREATE OPERATOR >= (LEFTARG = linreg_detail, RIGHTARG = linreg_detail, FUNCTION = linreg_detail_ge, COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel);
COMMENT ON OPERATOR >= (linreg_detail, linreg_detail) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_detail_cmp (linreg_detail, linreg_detail) RETURNS integer AS 'byteacmp' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_detail_cmp (linreg_detail, linreg_detail) IS 'supports an operator class';
CREATE FUNCTION linreg_detail_hash (linreg_detail) RETURNS integer AS 'hashvarlena' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_detail_hash (linreg_detail) IS 'supports an operator class';
CREATE FUNCTION linreg_detail_hash_extended (linreg_detail, bigint) RETURNS bigint AS 'hashvarlenaextended' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_detail_hash_extended (linreg_detail, bigint) IS 'supports an operator class';
CREATE OPERATOR CLASS linreg_detail_ops DEFAULT FOR TYPE linreg_detail USING btree AS OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 linreg_detail_cmp(linreg_detail, linreg_detail);
CREATE OPERATOR CLASS linreg_detail_ops DEFAULT FOR TYPE linreg_detail USING hash AS OPERATOR 1 =, FUNCTION 1 linreg_detail_hash(linreg_detail), FUNCTION 2 linreg_detail_hash_extended(linreg_detail, bigint);
COMMENT ON OPERATOR CLASS linreg_detail_ops USING btree IS 'orders values as they are stored';
COMMENT ON OPERATOR FAMILY linreg_detail_ops USING btree IS 'orders values as they are stored';
COMMENT ON OPERATOR CLASS linreg_detail_ops USING hash IS 'hashes values as they are stored';
COMMENT ON OPERATOR FAMILY linreg_detail_ops USING hash IS 'hashes values as they are stored';
CREATE TYPE linreg_model AS (
    terms text[],
    coef float8[],
    std_err float8[],
    t_stat float8[],
    p_value float8[],
    r2 float8,
    adj_r2 float8,
    f_stat float8,
    f_p_value float8,
    sigma float8,
    rss float8,
    tss float8,
    log_lik float8,
    aic float8,
    bic float8,
    df_model float8,
    df_resid float8,
    rank integer,
    n bigint,
    n_skipped bigint,
    sum_weights float8,
    lambda float8,
    l1_ratio float8,
    response text,
    formula text,
    method text,
    status text,
    detail linreg_detail
);
COMMENT ON TYPE linreg_model IS 'a fitted regression;
test its status before using it';
COMMENT ON TYPE linreg_model[] IS 'fitted regressions';
CREATE FUNCTION linreg_model_stats(linreg_model) RETURNS linreg_stats
    AS 'MODULE_PATHNAME', 'linreg_model_stats' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_model_stats IS 'the statistics that a model was fitted to';
CREATE CAST (linreg_model AS linreg_stats) WITH FUNCTION linreg_model_stats AS IMPLICIT;
COMMENT ON CAST (linreg_model AS linreg_stats) IS 'the statistics that a model was fitted to';
CREATE FUNCTION linreg_model_eq (linreg_model, linreg_model) RETURNS boolean AS 'record_eq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_model_eq (linreg_model, linreg_model) IS 'supports an operator class';
CREATE OPERATOR = (LEFTARG = linreg_model, RIGHTARG = linreg_model, FUNCTION = linreg_model_eq, COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR = (linreg_model, linreg_model) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_model_ne (linreg_model, linreg_model) RETURNS boolean AS 'record_ne' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_model_ne (linreg_model, linreg_model) IS 'supports an operator class';
CREATE OPERATOR <> (LEFTARG = linreg_model, RIGHTARG = linreg_model, FUNCTION = linreg_model_ne, COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR <> (linreg_model, linreg_model) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_model_lt (linreg_model, linreg_model) RETURNS boolean AS 'record_lt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_model_lt (linreg_model, linreg_model) IS 'supports an operator class';
CREATE OPERATOR < (LEFTARG = linreg_model, RIGHTARG = linreg_model, FUNCTION = linreg_model_lt, COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel);
COMMENT ON OPERATOR < (linreg_model, linreg_model) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_model_le (linreg_model, linreg_model) RETURNS boolean AS 'record_le' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_model_le (linreg_model, linreg_model) IS 'supports an operator class';
CREATE OPERATOR <= (LEFTARG = linreg_model, RIGHTARG = linreg_model, FUNCTION = linreg_model_le, COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel);
COMMENT ON OPERATOR <= (linreg_model, linreg_model) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_model_gt (linreg_model, linreg_model) RETURNS boolean AS 'record_gt' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_model_gt (linreg_model, linreg_model) IS 'supports an operator class';
CREATE OPERATOR > (LEFTARG = linreg_model, RIGHTARG = linreg_model, FUNCTION = linreg_model_gt, COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel);
COMMENT ON OPERATOR > (linreg_model, linreg_model) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_model_ge (linreg_model, linreg_model) RETURNS boolean AS 'record_ge' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_model_ge (linreg_model, linreg_model) IS 'supports an operator class';
CREATE OPERATOR >= (LEFTARG = linreg_model, RIGHTARG = linreg_model, FUNCTION = linreg_model_ge, COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel);
COMMENT ON OPERATOR >= (linreg_model, linreg_model) IS 'compares two values as they are stored';
CREATE FUNCTION linreg_model_cmp (linreg_model, linreg_model) RETURNS integer AS 'btrecordcmp' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_model_cmp (linreg_model, linreg_model) IS 'supports an operator class';
CREATE FUNCTION linreg_model_hash (linreg_model) RETURNS integer AS 'hash_record' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_model_hash (linreg_model) IS 'supports an operator class';
CREATE FUNCTION linreg_model_hash_extended (linreg_model, bigint) RETURNS bigint AS 'hash_record_extended' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION linreg_model_hash_extended (linreg_model, bigint) IS 'supports an operator class';
CREATE OPERATOR CLASS linreg_model_ops DEFAULT FOR TYPE linreg_model USING btree AS OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 linreg_model_cmp(linreg_model, linreg_model);
CREATE OPERATOR CLASS linreg_model_ops DEFAULT FOR TYPE linreg_model USING hash AS OPERATOR 1 =, FUNCTION 1 linreg_model_hash(linreg_model), FUNCTION 2 linreg_model_hash_extended(linreg_model, bigint);
COMMENT ON OPERATOR CLASS linreg_model_ops USING btree IS 'orders values as they are stored';
COMMENT ON OPERATOR FAMILY linreg_model_ops USING btree IS 'orders values as they are stored';
COMMENT ON OPERATOR CLASS linreg_model_ops USING hash IS 'hashes values as they are stored';
COMMENT ON OPERATOR FAMILY linreg_model_ops USING hash IS 'hashes values as they are stored';
CREATE FUNCTION linreg_clustered_final(internal) RETURNS linreg_model
    AS 'MODULE_PATHNAME', 'linreg_clustered_final' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 500;
COMMENT ON FUNCTION linreg_clustered_final IS 'finishes linreg_clustered';
CREATE FUNCTION linreg_clustered_step(internal, stats linreg_stats) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_clustered_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_clustered_step(internal, stats linreg_stats) IS 'adds a cluster to linreg_clustered';
CREATE AGGREGATE linreg_clustered(stats linreg_stats) ( SFUNC = linreg_clustered_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_clustered_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_clustered(stats linreg_stats) IS 'fits the statistics of clusters by least squares, with cluster-robust standard errors';
CREATE FUNCTION linreg_clustered_step(internal, stats linreg_stats, intercept boolean) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_clustered_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_clustered_step(internal, stats linreg_stats, intercept boolean) IS 'adds a cluster to linreg_clustered';
CREATE AGGREGATE linreg_clustered(stats linreg_stats, intercept boolean) ( SFUNC = linreg_clustered_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_clustered_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_clustered(stats linreg_stats, intercept boolean) IS 'fits the statistics of clusters by least squares, with cluster-robust standard errors';
CREATE FUNCTION linreg_durbin_watson_step(internal, float8, anyelement) RETURNS internal
    AS 'MODULE_PATHNAME', 'linreg_durbin_watson_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2;
COMMENT ON FUNCTION linreg_durbin_watson_step IS 'keeps a residual for linreg_durbin_watson';
CREATE FUNCTION linreg_durbin_watson_final(internal) RETURNS float8
    AS 'MODULE_PATHNAME', 'linreg_durbin_watson_final' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 100;
COMMENT ON FUNCTION linreg_durbin_watson_final IS 'finishes linreg_durbin_watson';
CREATE AGGREGATE linreg_durbin_watson(residual float8, t anyelement) (
    SFUNC = linreg_durbin_watson_step, STYPE = internal, SSPACE = 2048,
    FINALFUNC = linreg_durbin_watson_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_durbin_watson(float8, anyelement) IS
    'the Durbin-Watson statistic of residuals, taken in the order of t';
CREATE FUNCTION linreg_quantile_final(internal) RETURNS linreg_model AS 'MODULE_PATHNAME', 'linreg_quantile_final' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 10000;
COMMENT ON FUNCTION linreg_quantile_final IS 'finishes an aggregate';
CREATE FUNCTION linreg_minimax_final(internal) RETURNS linreg_model AS 'MODULE_PATHNAME', 'linreg_minimax_final' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 10000;
COMMENT ON FUNCTION linreg_minimax_final IS 'finishes an aggregate';
CREATE FUNCTION linreg_quantile_step(internal, y float8, x float8[], tau float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_quantile_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_quantile_step(internal, y float8, x float8[], tau float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_quantile (y float8, x float8[], tau float8) ( SFUNC = linreg_quantile_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_quantile_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_quantile (y float8, x float8[], tau float8) IS 'fits a conditional quantile;
tau 0.5 minimises the absolute residuals';
CREATE FUNCTION linreg_quantile_step(internal, y float8, x float8[], tau float8, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_quantile_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_quantile_step(internal, y float8, x float8[], tau float8, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_quantile (y float8, x float8[], tau float8, weight float8) ( SFUNC = linreg_quantile_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_quantile_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_quantile (y float8, x float8[], tau float8, weight float8) IS 'fits a conditional quantile;
tau 0.5 minimises the absolute residuals';
CREATE FUNCTION linreg_minimax_step(internal, y float8, x float8[]) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_minimax_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_minimax_step(internal, y float8, x float8[]) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_minimax (y float8, x float8[]) ( SFUNC = linreg_minimax_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_minimax_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_minimax (y float8, x float8[]) IS 'fits a regression that minimises the largest absolute residual';
CREATE FUNCTION linreg_quantile_step(internal, y float8, x float8, tau float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_quantile_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_quantile_step(internal, y float8, x float8, tau float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_quantile (y float8, x float8, tau float8) ( SFUNC = linreg_quantile_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_quantile_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_quantile (y float8, x float8, tau float8) IS 'fits a conditional quantile;
tau 0.5 minimises the absolute residuals';
CREATE FUNCTION linreg_quantile_step(internal, y float8, x float8, tau float8, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_quantile_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_quantile_step(internal, y float8, x float8, tau float8, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_quantile (y float8, x float8, tau float8, weight float8) ( SFUNC = linreg_quantile_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_quantile_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_quantile (y float8, x float8, tau float8, weight float8) IS 'fits a conditional quantile;
tau 0.5 minimises the absolute residuals';
CREATE FUNCTION linreg_minimax_step(internal, y float8, x float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_minimax_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_minimax_step(internal, y float8, x float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_minimax (y float8, x float8) ( SFUNC = linreg_minimax_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_minimax_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_minimax (y float8, x float8) IS 'fits a regression that minimises the largest absolute residual';
CREATE FUNCTION linreg_quantile_step(internal, y float8, x text, tau float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_quantile_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_quantile_step(internal, y float8, x text, tau float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_quantile (y float8, x text, tau float8) ( SFUNC = linreg_quantile_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_quantile_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_quantile (y float8, x text, tau float8) IS 'fits a conditional quantile;
tau 0.5 minimises the absolute residuals';
CREATE FUNCTION linreg_quantile_step(internal, y float8, x text, tau float8, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_quantile_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_quantile_step(internal, y float8, x text, tau float8, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_quantile (y float8, x text, tau float8, weight float8) ( SFUNC = linreg_quantile_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_quantile_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_quantile (y float8, x text, tau float8, weight float8) IS 'fits a conditional quantile;
tau 0.5 minimises the absolute residuals';
CREATE FUNCTION linreg_minimax_step(internal, y float8, x text) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_minimax_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_minimax_step(internal, y float8, x text) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_minimax (y float8, x text) ( SFUNC = linreg_minimax_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_minimax_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_minimax (y float8, x text) IS 'fits a regression that minimises the largest absolute residual';
CREATE FUNCTION linreg_quantile_step(internal, formula text, data record, tau float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_quantile_step' LANGUAGE c PARALLEL SAFE STABLE COST 5;
COMMENT ON FUNCTION linreg_quantile_step(internal, formula text, data record, tau float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_quantile (formula text, data record, tau float8) ( SFUNC = linreg_quantile_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_quantile_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_quantile (formula text, data record, tau float8) IS 'fits a conditional quantile;
tau 0.5 minimises the absolute residuals';
CREATE FUNCTION linreg_quantile_step(internal, formula text, data record, tau float8, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_quantile_step' LANGUAGE c PARALLEL SAFE STABLE COST 5;
COMMENT ON FUNCTION linreg_quantile_step(internal, formula text, data record, tau float8, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_quantile (formula text, data record, tau float8, weight float8) ( SFUNC = linreg_quantile_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_quantile_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_quantile (formula text, data record, tau float8, weight float8) IS 'fits a conditional quantile;
tau 0.5 minimises the absolute residuals';
CREATE FUNCTION linreg_minimax_step(internal, formula text, data record) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_minimax_step' LANGUAGE c PARALLEL SAFE STABLE COST 5;
COMMENT ON FUNCTION linreg_minimax_step(internal, formula text, data record) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_minimax (formula text, data record) ( SFUNC = linreg_minimax_step, STYPE = internal, SSPACE = 16384, FINALFUNC = linreg_minimax_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_minimax (formula text, data record) IS 'fits a regression that minimises the largest absolute residual';
CREATE FUNCTION linreg_final_stats(linreg_stats) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_final_stats' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 5;
COMMENT ON FUNCTION linreg_final_stats(linreg_stats) IS 'finishes an aggregate';
CREATE FUNCTION linreg_final_stats(internal) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_final_stats' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 5;
COMMENT ON FUNCTION linreg_final_stats(internal) IS 'finishes a moving aggregate';
CREATE FUNCTION linreg_final_model(linreg_stats) RETURNS linreg_model AS 'MODULE_PATHNAME', 'linreg_final_model' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 100;
COMMENT ON FUNCTION linreg_final_model(linreg_stats) IS 'finishes an aggregate';
CREATE FUNCTION linreg_final_model(internal) RETURNS linreg_model AS 'MODULE_PATHNAME', 'linreg_final_model' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 100;
COMMENT ON FUNCTION linreg_final_model(internal) IS 'finishes a moving aggregate';
CREATE FUNCTION linreg_final_coef(linreg_stats) RETURNS float8[] AS 'MODULE_PATHNAME', 'linreg_final_coef' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 20;
COMMENT ON FUNCTION linreg_final_coef(linreg_stats) IS 'finishes an aggregate';
CREATE FUNCTION linreg_final_coef(internal) RETURNS float8[] AS 'MODULE_PATHNAME', 'linreg_final_coef' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 20;
COMMENT ON FUNCTION linreg_final_coef(internal) IS 'finishes a moving aggregate';
CREATE FUNCTION linreg_final_models(linreg_stats) RETURNS linreg_model[] AS 'MODULE_PATHNAME', 'linreg_final_models' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 500;
COMMENT ON FUNCTION linreg_final_models(linreg_stats) IS 'finishes an aggregate';
CREATE FUNCTION linreg_final_models(internal) RETURNS linreg_model[] AS 'MODULE_PATHNAME', 'linreg_final_models' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 500;
COMMENT ON FUNCTION linreg_final_models(internal) IS 'finishes a moving aggregate';
CREATE FUNCTION linreg_combine(linreg_stats, linreg_stats) RETURNS linreg_stats
    AS 'MODULE_PATHNAME', 'linreg_combine' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_combine IS 'merges two states of an aggregate';
CREATE FUNCTION linreg_step_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'linreg_step_support' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT;
COMMENT ON FUNCTION linreg_step_support IS 'loads the library while a query is planned';
CREATE FUNCTION linreg_step(linreg_stats, y float8, x float8[]) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8, x float8[]) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8, x float8[]) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8, x float8[]) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8, x float8[]) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8, x float8[]) IS 'takes a row out of a window';
CREATE AGGREGATE linreg (y float8, x float8[]) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_model, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_model, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg (y float8, x float8[]) IS 'fits a regression by least squares';
CREATE AGGREGATE linreg_stats (y float8, x float8[]) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_stats, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_stats, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_stats (y float8, x float8[]) IS 'the statistics of a regression';
CREATE AGGREGATE linreg_coef (y float8, x float8[]) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_coef, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_coef, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_coef (y float8, x float8[]) IS 'the least-squares coefficients';
CREATE FUNCTION linreg_step(linreg_stats, y float8, x float8[], weight float8) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8, x float8[], weight float8) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8, x float8[], weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8, x float8[], weight float8) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8, x float8[], weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8, x float8[], weight float8) IS 'takes a row out of a window';
CREATE AGGREGATE linreg (y float8, x float8[], weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_model, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_model, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg (y float8, x float8[], weight float8) IS 'fits a regression by least squares';
CREATE AGGREGATE linreg_stats (y float8, x float8[], weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_stats, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_stats, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_stats (y float8, x float8[], weight float8) IS 'the statistics of a regression';
CREATE AGGREGATE linreg_coef (y float8, x float8[], weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_coef, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_coef, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_coef (y float8, x float8[], weight float8) IS 'the least-squares coefficients';
CREATE FUNCTION linreg_step(linreg_stats, y float8, x float8) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8, x float8) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8, x float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8, x float8) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8, x float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8, x float8) IS 'takes a row out of a window';
CREATE AGGREGATE linreg (y float8, x float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_model, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_model, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg (y float8, x float8) IS 'fits a regression by least squares';
CREATE AGGREGATE linreg_stats (y float8, x float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_stats, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_stats, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_stats (y float8, x float8) IS 'the statistics of a regression';
CREATE AGGREGATE linreg_coef (y float8, x float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_coef, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_coef, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_coef (y float8, x float8) IS 'the least-squares coefficients';
CREATE FUNCTION linreg_step(linreg_stats, y float8, x float8, weight float8) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8, x float8, weight float8) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8, x float8, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8, x float8, weight float8) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8, x float8, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8, x float8, weight float8) IS 'takes a row out of a window';
CREATE AGGREGATE linreg (y float8, x float8, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_model, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_model, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg (y float8, x float8, weight float8) IS 'fits a regression by least squares';
CREATE AGGREGATE linreg_stats (y float8, x float8, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_stats, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_stats, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_stats (y float8, x float8, weight float8) IS 'the statistics of a regression';
CREATE AGGREGATE linreg_coef (y float8, x float8, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_coef, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_coef, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_coef (y float8, x float8, weight float8) IS 'the least-squares coefficients';
CREATE FUNCTION linreg_step(linreg_stats, y float8, x text) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8, x text) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8, x text) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8, x text) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8, x text) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8, x text) IS 'takes a row out of a window';
CREATE AGGREGATE linreg (y float8, x text) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_model, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_model, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg (y float8, x text) IS 'fits a regression by least squares';
CREATE AGGREGATE linreg_stats (y float8, x text) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_stats, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_stats, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_stats (y float8, x text) IS 'the statistics of a regression';
CREATE AGGREGATE linreg_coef (y float8, x text) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_coef, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_coef, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_coef (y float8, x text) IS 'the least-squares coefficients';
CREATE FUNCTION linreg_step(linreg_stats, y float8, x text, weight float8) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8, x text, weight float8) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8, x text, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8, x text, weight float8) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8, x text, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8, x text, weight float8) IS 'takes a row out of a window';
CREATE AGGREGATE linreg (y float8, x text, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_model, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_model, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg (y float8, x text, weight float8) IS 'fits a regression by least squares';
CREATE AGGREGATE linreg_stats (y float8, x text, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_stats, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_stats, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_stats (y float8, x text, weight float8) IS 'the statistics of a regression';
CREATE AGGREGATE linreg_coef (y float8, x text, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_coef, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_coef, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_coef (y float8, x text, weight float8) IS 'the least-squares coefficients';
CREATE FUNCTION linreg_step(linreg_stats, formula text, data record) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE STABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, formula text, data record) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, formula text, data record) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE STABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, formula text, data record) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, formula text, data record) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE STABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, formula text, data record) IS 'takes a row out of a window';
CREATE AGGREGATE linreg (formula text, data record) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_model, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_model, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg (formula text, data record) IS 'fits a regression by least squares';
CREATE AGGREGATE linreg_stats (formula text, data record) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_stats, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_stats, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_stats (formula text, data record) IS 'the statistics of a regression';
CREATE AGGREGATE linreg_coef (formula text, data record) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_coef, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_coef, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_coef (formula text, data record) IS 'the least-squares coefficients';
CREATE FUNCTION linreg_step(linreg_stats, formula text, data record, weight float8) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE STABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, formula text, data record, weight float8) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, formula text, data record, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE STABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, formula text, data record, weight float8) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, formula text, data record, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE STABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, formula text, data record, weight float8) IS 'takes a row out of a window';
CREATE AGGREGATE linreg (formula text, data record, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_model, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_model, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg (formula text, data record, weight float8) IS 'fits a regression by least squares';
CREATE AGGREGATE linreg_stats (formula text, data record, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_stats, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_stats, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_stats (formula text, data record, weight float8) IS 'the statistics of a regression';
CREATE AGGREGATE linreg_coef (formula text, data record, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_coef, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_coef, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_coef (formula text, data record, weight float8) IS 'the least-squares coefficients';
CREATE FUNCTION linreg_step(linreg_stats, y float8[], x float8[]) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8[], x float8[]) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8[], x float8[]) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8[], x float8[]) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8[], x float8[]) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8[], x float8[]) IS 'takes a row out of a window';
CREATE AGGREGATE linreg_multi (y float8[], x float8[]) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_models, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_models, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_multi (y float8[], x float8[]) IS 'fits one model per response';
CREATE FUNCTION linreg_step(linreg_stats, y float8[], x float8[], weight float8) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8[], x float8[], weight float8) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8[], x float8[], weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8[], x float8[], weight float8) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8[], x float8[], weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8[], x float8[], weight float8) IS 'takes a row out of a window';
CREATE AGGREGATE linreg_multi (y float8[], x float8[], weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_models, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_models, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_multi (y float8[], x float8[], weight float8) IS 'fits one model per response';
CREATE FUNCTION linreg_step(linreg_stats, y float8[], x float8) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8[], x float8) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8[], x float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8[], x float8) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8[], x float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8[], x float8) IS 'takes a row out of a window';
CREATE AGGREGATE linreg_multi (y float8[], x float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_models, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_models, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_multi (y float8[], x float8) IS 'fits one model per response';
CREATE FUNCTION linreg_step(linreg_stats, y float8[], x float8, weight float8) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8[], x float8, weight float8) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8[], x float8, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8[], x float8, weight float8) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8[], x float8, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8[], x float8, weight float8) IS 'takes a row out of a window';
CREATE AGGREGATE linreg_multi (y float8[], x float8, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_models, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_models, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_multi (y float8[], x float8, weight float8) IS 'fits one model per response';
CREATE FUNCTION linreg_step(linreg_stats, y float8[], x text) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8[], x text) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8[], x text) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8[], x text) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8[], x text) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8[], x text) IS 'takes a row out of a window';
CREATE AGGREGATE linreg_multi (y float8[], x text) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_models, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_models, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_multi (y float8[], x text) IS 'fits one model per response';
CREATE FUNCTION linreg_step(linreg_stats, y float8[], x text, weight float8) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2 SUPPORT linreg_step_support;
COMMENT ON FUNCTION linreg_step(linreg_stats, y float8[], x text, weight float8) IS 'adds a row to an aggregate';
CREATE FUNCTION linreg_enter(internal, y float8[], x text, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_enter' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_enter(internal, y float8[], x text, weight float8) IS 'adds a row to a window';
CREATE FUNCTION linreg_leave(internal, y float8[], x text, weight float8) RETURNS internal AS 'MODULE_PATHNAME', 'linreg_leave' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5;
COMMENT ON FUNCTION linreg_leave(internal, y float8[], x text, weight float8) IS 'takes a row out of a window';
CREATE AGGREGATE linreg_multi (y float8[], x text, weight float8) ( SFUNC = linreg_step, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine, FINALFUNC = linreg_final_models, MSFUNC = linreg_enter, MINVFUNC = linreg_leave, MSTYPE = internal, MFINALFUNC = linreg_final_models, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_multi (y float8[], x text, weight float8) IS 'fits one model per response';
CREATE AGGREGATE linreg_merge(stats linreg_stats) (
    SFUNC = linreg_combine, STYPE = linreg_stats, SSPACE = 1024, COMBINEFUNC = linreg_combine,
    FINALFUNC = linreg_final_stats, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_merge(linreg_stats) IS 'the statistics of all the rows behind its inputs';
CREATE TYPE linreg_scores AS (
    n bigint,
    mse float8,
    rmse float8,
    mae float8,
    max_error float8,
    r2 float8,
    sign_loss float8
);
COMMENT ON TYPE linreg_scores IS 'how far predictions are from outcomes';
COMMENT ON TYPE linreg_scores[] IS 'how far predictions are from outcomes';
CREATE FUNCTION linreg_score_combine(float8[], float8[]) RETURNS float8[]
    AS 'MODULE_PATHNAME', 'linreg_score_combine' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 2;
COMMENT ON FUNCTION linreg_score_combine IS 'merges two states of linreg_score';
CREATE FUNCTION linreg_score_final(float8[]) RETURNS linreg_scores
    AS 'MODULE_PATHNAME', 'linreg_score_final' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 5;
COMMENT ON FUNCTION linreg_score_final IS 'finishes linreg_score';
CREATE FUNCTION linreg_score_step(float8[], y float8, predicted float8) RETURNS float8[] AS 'MODULE_PATHNAME', 'linreg_score_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2;
COMMENT ON FUNCTION linreg_score_step(float8[], y float8, predicted float8) IS 'adds a row to linreg_score';
CREATE AGGREGATE linreg_score(y float8, predicted float8) ( SFUNC = linreg_score_step, STYPE = float8[], SSPACE = 256, COMBINEFUNC = linreg_score_combine, FINALFUNC = linreg_score_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_score(y float8, predicted float8) IS 'the losses of predictions against outcomes';
CREATE FUNCTION linreg_score_step(float8[], y float8, predicted float8, weight float8) RETURNS float8[] AS 'MODULE_PATHNAME', 'linreg_score_step' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 2;
COMMENT ON FUNCTION linreg_score_step(float8[], y float8, predicted float8, weight float8) IS 'adds a row to linreg_score';
CREATE AGGREGATE linreg_score(y float8, predicted float8, weight float8) ( SFUNC = linreg_score_step, STYPE = float8[], SSPACE = 256, COMBINEFUNC = linreg_score_combine, FINALFUNC = linreg_score_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE linreg_score(y float8, predicted float8, weight float8) IS 'the losses of predictions against outcomes';
CREATE FUNCTION linreg_influence(model linreg_model, y float8, x float8[], weight float8 DEFAULT 1, OUT fitted float8, OUT residual float8, OUT leverage float8, OUT std_residual float8, OUT student_residual float8, OUT cooks_d float8) AS 'MODULE_PATHNAME', 'linreg_influence' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_influence(linreg_model, y float8, x float8[], float8) IS 'the residual and leverage of a fitted row, and its pull on the fit';
CREATE FUNCTION linreg_influence(model linreg_model, y float8, x float8, weight float8 DEFAULT 1, OUT fitted float8, OUT residual float8, OUT leverage float8, OUT std_residual float8, OUT student_residual float8, OUT cooks_d float8) AS 'MODULE_PATHNAME', 'linreg_influence' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_influence(linreg_model, y float8, x float8, float8) IS 'the residual and leverage of a fitted row, and its pull on the fit';
CREATE FUNCTION linreg_influence(model linreg_model, y float8, x text, weight float8 DEFAULT 1, OUT fitted float8, OUT residual float8, OUT leverage float8, OUT std_residual float8, OUT student_residual float8, OUT cooks_d float8) AS 'MODULE_PATHNAME', 'linreg_influence' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_influence(linreg_model, y float8, x text, float8) IS 'the residual and leverage of a fitted row, and its pull on the fit';
CREATE FUNCTION linreg_influence(model linreg_model, data record, weight float8 DEFAULT 1, OUT fitted float8, OUT residual float8, OUT leverage float8, OUT std_residual float8, OUT student_residual float8, OUT cooks_d float8) AS 'MODULE_PATHNAME', 'linreg_influence' LANGUAGE c PARALLEL SAFE STABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_influence(linreg_model, data record, float8) IS 'the residual and leverage of a fitted row, and its pull on the fit';
CREATE FUNCTION linreg_second_scan_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'linreg_second_scan_serialize' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 5;
COMMENT ON FUNCTION linreg_second_scan_serialize IS 'packs the state of an aggregate';
CREATE FUNCTION linreg_second_scan_deserialize(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'linreg_second_scan_deserialize' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 5;
COMMENT ON FUNCTION linreg_second_scan_deserialize IS 'unpacks the state of an aggregate';
CREATE TYPE linreg_check_result AS (
    reset_f float8,
    reset_p float8,
    breusch_pagan float8,
    breusch_pagan_p float8,
    jarque_bera float8,
    jarque_bera_p float8,
    n_outliers bigint,
    n_high_leverage bigint,
    max_vif float8
);
COMMENT ON TYPE linreg_check_result IS 'the tests and counts of linreg_check';
COMMENT ON TYPE linreg_check_result[] IS 'results of linreg_check';
CREATE FUNCTION linreg_robust_combine(internal, internal) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 50;
COMMENT ON FUNCTION linreg_robust_combine IS 'merges two states of an aggregate';
CREATE FUNCTION linreg_robust_final(internal) RETURNS linreg_model AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_robust_final IS 'finishes an aggregate';
CREATE FUNCTION linreg_robust_step(internal, linreg_model, y float8, x float8[] , kind text) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_robust_step(internal, linreg_model, y float8, x float8[] , kind text) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_robust(model linreg_model, y float8, x float8[] , kind text) ( SFUNC = linreg_robust_step, STYPE = internal, FINALFUNC = linreg_robust_final, PARALLEL = SAFE, SSPACE = 2048, COMBINEFUNC = linreg_robust_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_robust(linreg_model, y float8, x float8[] , kind text) IS 'the model with standard errors that allow non-constant variance';
CREATE FUNCTION linreg_robust_step(internal, linreg_model, y float8, x float8[] , kind text, weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_robust_step(internal, linreg_model, y float8, x float8[] , kind text, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_robust(model linreg_model, y float8, x float8[] , kind text, weight float8) ( SFUNC = linreg_robust_step, STYPE = internal, FINALFUNC = linreg_robust_final, PARALLEL = SAFE, SSPACE = 2048, COMBINEFUNC = linreg_robust_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_robust(linreg_model, y float8, x float8[] , kind text, weight float8) IS 'the model with standard errors that allow non-constant variance';
CREATE FUNCTION linreg_robust_step(internal, linreg_model, y float8, x float8 , kind text) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_robust_step(internal, linreg_model, y float8, x float8 , kind text) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_robust(model linreg_model, y float8, x float8 , kind text) ( SFUNC = linreg_robust_step, STYPE = internal, FINALFUNC = linreg_robust_final, PARALLEL = SAFE, SSPACE = 2048, COMBINEFUNC = linreg_robust_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_robust(linreg_model, y float8, x float8 , kind text) IS 'the model with standard errors that allow non-constant variance';
CREATE FUNCTION linreg_robust_step(internal, linreg_model, y float8, x float8 , kind text, weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_robust_step(internal, linreg_model, y float8, x float8 , kind text, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_robust(model linreg_model, y float8, x float8 , kind text, weight float8) ( SFUNC = linreg_robust_step, STYPE = internal, FINALFUNC = linreg_robust_final, PARALLEL = SAFE, SSPACE = 2048, COMBINEFUNC = linreg_robust_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_robust(linreg_model, y float8, x float8 , kind text, weight float8) IS 'the model with standard errors that allow non-constant variance';
CREATE FUNCTION linreg_robust_step(internal, linreg_model, y float8, x text , kind text) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_robust_step(internal, linreg_model, y float8, x text , kind text) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_robust(model linreg_model, y float8, x text , kind text) ( SFUNC = linreg_robust_step, STYPE = internal, FINALFUNC = linreg_robust_final, PARALLEL = SAFE, SSPACE = 2048, COMBINEFUNC = linreg_robust_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_robust(linreg_model, y float8, x text , kind text) IS 'the model with standard errors that allow non-constant variance';
CREATE FUNCTION linreg_robust_step(internal, linreg_model, y float8, x text , kind text, weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_robust_step(internal, linreg_model, y float8, x text , kind text, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_robust(model linreg_model, y float8, x text , kind text, weight float8) ( SFUNC = linreg_robust_step, STYPE = internal, FINALFUNC = linreg_robust_final, PARALLEL = SAFE, SSPACE = 2048, COMBINEFUNC = linreg_robust_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_robust(linreg_model, y float8, x text , kind text, weight float8) IS 'the model with standard errors that allow non-constant variance';
CREATE FUNCTION linreg_robust_step(internal, linreg_model, data record , kind text) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE STABLE COST 10;
COMMENT ON FUNCTION linreg_robust_step(internal, linreg_model, data record , kind text) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_robust(model linreg_model, data record , kind text) ( SFUNC = linreg_robust_step, STYPE = internal, FINALFUNC = linreg_robust_final, PARALLEL = SAFE, SSPACE = 2048, COMBINEFUNC = linreg_robust_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_robust(linreg_model, data record , kind text) IS 'the model with standard errors that allow non-constant variance';
CREATE FUNCTION linreg_robust_step(internal, linreg_model, data record , kind text, weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE STABLE COST 10;
COMMENT ON FUNCTION linreg_robust_step(internal, linreg_model, data record , kind text, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_robust(model linreg_model, data record , kind text, weight float8) ( SFUNC = linreg_robust_step, STYPE = internal, FINALFUNC = linreg_robust_final, PARALLEL = SAFE, SSPACE = 2048, COMBINEFUNC = linreg_robust_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_robust(linreg_model, data record , kind text, weight float8) IS 'the model with standard errors that allow non-constant variance';
CREATE FUNCTION linreg_check_combine(internal, internal) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 50;
COMMENT ON FUNCTION linreg_check_combine IS 'merges two states of an aggregate';
CREATE FUNCTION linreg_check_final(internal) RETURNS linreg_check_result AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_check_final IS 'finishes an aggregate';
CREATE FUNCTION linreg_check_step(internal, linreg_model, y float8, x float8[]) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_check_step(internal, linreg_model, y float8, x float8[]) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_check(model linreg_model, y float8, x float8[]) ( SFUNC = linreg_check_step, STYPE = internal, FINALFUNC = linreg_check_final, PARALLEL = SAFE, SSPACE = 4096, COMBINEFUNC = linreg_check_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_check(linreg_model, y float8, x float8[]) IS 'tests what least squares assumes';
CREATE FUNCTION linreg_check_step(internal, linreg_model, y float8, x float8[] , weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_check_step(internal, linreg_model, y float8, x float8[] , weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_check(model linreg_model, y float8, x float8[] , weight float8) ( SFUNC = linreg_check_step, STYPE = internal, FINALFUNC = linreg_check_final, PARALLEL = SAFE, SSPACE = 4096, COMBINEFUNC = linreg_check_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_check(linreg_model, y float8, x float8[] , weight float8) IS 'tests what least squares assumes';
CREATE FUNCTION linreg_check_step(internal, linreg_model, y float8, x float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_check_step(internal, linreg_model, y float8, x float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_check(model linreg_model, y float8, x float8) ( SFUNC = linreg_check_step, STYPE = internal, FINALFUNC = linreg_check_final, PARALLEL = SAFE, SSPACE = 4096, COMBINEFUNC = linreg_check_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_check(linreg_model, y float8, x float8) IS 'tests what least squares assumes';
CREATE FUNCTION linreg_check_step(internal, linreg_model, y float8, x float8 , weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_check_step(internal, linreg_model, y float8, x float8 , weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_check(model linreg_model, y float8, x float8 , weight float8) ( SFUNC = linreg_check_step, STYPE = internal, FINALFUNC = linreg_check_final, PARALLEL = SAFE, SSPACE = 4096, COMBINEFUNC = linreg_check_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_check(linreg_model, y float8, x float8 , weight float8) IS 'tests what least squares assumes';
CREATE FUNCTION linreg_check_step(internal, linreg_model, y float8, x text) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_check_step(internal, linreg_model, y float8, x text) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_check(model linreg_model, y float8, x text) ( SFUNC = linreg_check_step, STYPE = internal, FINALFUNC = linreg_check_final, PARALLEL = SAFE, SSPACE = 4096, COMBINEFUNC = linreg_check_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_check(linreg_model, y float8, x text) IS 'tests what least squares assumes';
CREATE FUNCTION linreg_check_step(internal, linreg_model, y float8, x text , weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_check_step(internal, linreg_model, y float8, x text , weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_check(model linreg_model, y float8, x text , weight float8) ( SFUNC = linreg_check_step, STYPE = internal, FINALFUNC = linreg_check_final, PARALLEL = SAFE, SSPACE = 4096, COMBINEFUNC = linreg_check_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_check(linreg_model, y float8, x text , weight float8) IS 'tests what least squares assumes';
CREATE FUNCTION linreg_check_step(internal, linreg_model, data record) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE STABLE COST 10;
COMMENT ON FUNCTION linreg_check_step(internal, linreg_model, data record) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_check(model linreg_model, data record) ( SFUNC = linreg_check_step, STYPE = internal, FINALFUNC = linreg_check_final, PARALLEL = SAFE, SSPACE = 4096, COMBINEFUNC = linreg_check_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_check(linreg_model, data record) IS 'tests what least squares assumes';
CREATE FUNCTION linreg_check_step(internal, linreg_model, data record , weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE STABLE COST 10;
COMMENT ON FUNCTION linreg_check_step(internal, linreg_model, data record , weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_check(model linreg_model, data record , weight float8) ( SFUNC = linreg_check_step, STYPE = internal, FINALFUNC = linreg_check_final, PARALLEL = SAFE, SSPACE = 4096, COMBINEFUNC = linreg_check_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_check(linreg_model, data record , weight float8) IS 'tests what least squares assumes';
CREATE FUNCTION linreg_plot_combine(internal, internal) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 50;
COMMENT ON FUNCTION linreg_plot_combine IS 'merges two states of an aggregate';
CREATE FUNCTION linreg_plot_final(internal) RETURNS text AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_plot_final IS 'finishes an aggregate';
CREATE FUNCTION linreg_plot_step(internal, linreg_model, y float8, x float8[]) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_plot_step(internal, linreg_model, y float8, x float8[]) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_plot(model linreg_model, y float8, x float8[]) ( SFUNC = linreg_plot_step, STYPE = internal, FINALFUNC = linreg_plot_final, PARALLEL = SAFE, SSPACE = 8192, COMBINEFUNC = linreg_plot_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_plot(linreg_model, y float8, x float8[]) IS 'four plots of the residuals, as SVG';
CREATE FUNCTION linreg_plot_step(internal, linreg_model, y float8, x float8[] , weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_plot_step(internal, linreg_model, y float8, x float8[] , weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_plot(model linreg_model, y float8, x float8[] , weight float8) ( SFUNC = linreg_plot_step, STYPE = internal, FINALFUNC = linreg_plot_final, PARALLEL = SAFE, SSPACE = 8192, COMBINEFUNC = linreg_plot_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_plot(linreg_model, y float8, x float8[] , weight float8) IS 'four plots of the residuals, as SVG';
CREATE FUNCTION linreg_plot_step(internal, linreg_model, y float8, x float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_plot_step(internal, linreg_model, y float8, x float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_plot(model linreg_model, y float8, x float8) ( SFUNC = linreg_plot_step, STYPE = internal, FINALFUNC = linreg_plot_final, PARALLEL = SAFE, SSPACE = 8192, COMBINEFUNC = linreg_plot_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_plot(linreg_model, y float8, x float8) IS 'four plots of the residuals, as SVG';
CREATE FUNCTION linreg_plot_step(internal, linreg_model, y float8, x float8 , weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_plot_step(internal, linreg_model, y float8, x float8 , weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_plot(model linreg_model, y float8, x float8 , weight float8) ( SFUNC = linreg_plot_step, STYPE = internal, FINALFUNC = linreg_plot_final, PARALLEL = SAFE, SSPACE = 8192, COMBINEFUNC = linreg_plot_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_plot(linreg_model, y float8, x float8 , weight float8) IS 'four plots of the residuals, as SVG';
CREATE FUNCTION linreg_plot_step(internal, linreg_model, y float8, x text) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_plot_step(internal, linreg_model, y float8, x text) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_plot(model linreg_model, y float8, x text) ( SFUNC = linreg_plot_step, STYPE = internal, FINALFUNC = linreg_plot_final, PARALLEL = SAFE, SSPACE = 8192, COMBINEFUNC = linreg_plot_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_plot(linreg_model, y float8, x text) IS 'four plots of the residuals, as SVG';
CREATE FUNCTION linreg_plot_step(internal, linreg_model, y float8, x text , weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_plot_step(internal, linreg_model, y float8, x text , weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_plot(model linreg_model, y float8, x text , weight float8) ( SFUNC = linreg_plot_step, STYPE = internal, FINALFUNC = linreg_plot_final, PARALLEL = SAFE, SSPACE = 8192, COMBINEFUNC = linreg_plot_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_plot(linreg_model, y float8, x text , weight float8) IS 'four plots of the residuals, as SVG';
CREATE FUNCTION linreg_plot_step(internal, linreg_model, data record) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE STABLE COST 10;
COMMENT ON FUNCTION linreg_plot_step(internal, linreg_model, data record) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_plot(model linreg_model, data record) ( SFUNC = linreg_plot_step, STYPE = internal, FINALFUNC = linreg_plot_final, PARALLEL = SAFE, SSPACE = 8192, COMBINEFUNC = linreg_plot_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_plot(linreg_model, data record) IS 'four plots of the residuals, as SVG';
CREATE FUNCTION linreg_plot_step(internal, linreg_model, data record , weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE STABLE COST 10;
COMMENT ON FUNCTION linreg_plot_step(internal, linreg_model, data record , weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_plot(model linreg_model, data record , weight float8) ( SFUNC = linreg_plot_step, STYPE = internal, FINALFUNC = linreg_plot_final, PARALLEL = SAFE, SSPACE = 8192, COMBINEFUNC = linreg_plot_combine, SERIALFUNC = linreg_second_scan_serialize, DESERIALFUNC = linreg_second_scan_deserialize);
COMMENT ON AGGREGATE linreg_plot(linreg_model, data record , weight float8) IS 'four plots of the residuals, as SVG';
CREATE FUNCTION linreg_newey_west_final(internal) RETURNS linreg_model AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_newey_west_final IS 'finishes an aggregate';
CREATE FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x float8[] , t anyelement, lags integer) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x float8[] , t anyelement, lags integer) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_newey_west(model linreg_model, y float8, x float8[] , t anyelement, lags integer) ( SFUNC = linreg_newey_west_step, STYPE = internal, FINALFUNC = linreg_newey_west_final, PARALLEL = SAFE, SSPACE = 4096);
COMMENT ON AGGREGATE linreg_newey_west(linreg_model, y float8, x float8[] , t anyelement, lags integer) IS 'the model with standard errors that allow correlation over time';
CREATE FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x float8[] , t anyelement, lags integer, weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x float8[] , t anyelement, lags integer, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_newey_west(model linreg_model, y float8, x float8[] , t anyelement, lags integer, weight float8) ( SFUNC = linreg_newey_west_step, STYPE = internal, FINALFUNC = linreg_newey_west_final, PARALLEL = SAFE, SSPACE = 4096);
COMMENT ON AGGREGATE linreg_newey_west(linreg_model, y float8, x float8[] , t anyelement, lags integer, weight float8) IS 'the model with standard errors that allow correlation over time';
CREATE FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x float8 , t anyelement, lags integer) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x float8 , t anyelement, lags integer) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_newey_west(model linreg_model, y float8, x float8 , t anyelement, lags integer) ( SFUNC = linreg_newey_west_step, STYPE = internal, FINALFUNC = linreg_newey_west_final, PARALLEL = SAFE, SSPACE = 4096);
COMMENT ON AGGREGATE linreg_newey_west(linreg_model, y float8, x float8 , t anyelement, lags integer) IS 'the model with standard errors that allow correlation over time';
CREATE FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x float8 , t anyelement, lags integer, weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x float8 , t anyelement, lags integer, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_newey_west(model linreg_model, y float8, x float8 , t anyelement, lags integer, weight float8) ( SFUNC = linreg_newey_west_step, STYPE = internal, FINALFUNC = linreg_newey_west_final, PARALLEL = SAFE, SSPACE = 4096);
COMMENT ON AGGREGATE linreg_newey_west(linreg_model, y float8, x float8 , t anyelement, lags integer, weight float8) IS 'the model with standard errors that allow correlation over time';
CREATE FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x text , t anyelement, lags integer) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x text , t anyelement, lags integer) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_newey_west(model linreg_model, y float8, x text , t anyelement, lags integer) ( SFUNC = linreg_newey_west_step, STYPE = internal, FINALFUNC = linreg_newey_west_final, PARALLEL = SAFE, SSPACE = 4096);
COMMENT ON AGGREGATE linreg_newey_west(linreg_model, y float8, x text , t anyelement, lags integer) IS 'the model with standard errors that allow correlation over time';
CREATE FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x text , t anyelement, lags integer, weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10;
COMMENT ON FUNCTION linreg_newey_west_step(internal, linreg_model, y float8, x text , t anyelement, lags integer, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_newey_west(model linreg_model, y float8, x text , t anyelement, lags integer, weight float8) ( SFUNC = linreg_newey_west_step, STYPE = internal, FINALFUNC = linreg_newey_west_final, PARALLEL = SAFE, SSPACE = 4096);
COMMENT ON AGGREGATE linreg_newey_west(linreg_model, y float8, x text , t anyelement, lags integer, weight float8) IS 'the model with standard errors that allow correlation over time';
CREATE FUNCTION linreg_newey_west_step(internal, linreg_model, data record , t anyelement, lags integer) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE STABLE COST 10;
COMMENT ON FUNCTION linreg_newey_west_step(internal, linreg_model, data record , t anyelement, lags integer) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_newey_west(model linreg_model, data record , t anyelement, lags integer) ( SFUNC = linreg_newey_west_step, STYPE = internal, FINALFUNC = linreg_newey_west_final, PARALLEL = SAFE, SSPACE = 4096);
COMMENT ON AGGREGATE linreg_newey_west(linreg_model, data record , t anyelement, lags integer) IS 'the model with standard errors that allow correlation over time';
CREATE FUNCTION linreg_newey_west_step(internal, linreg_model, data record , t anyelement, lags integer, weight float8) RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL SAFE STABLE COST 10;
COMMENT ON FUNCTION linreg_newey_west_step(internal, linreg_model, data record , t anyelement, lags integer, weight float8) IS 'adds a row to an aggregate';
CREATE AGGREGATE linreg_newey_west(model linreg_model, data record , t anyelement, lags integer, weight float8) ( SFUNC = linreg_newey_west_step, STYPE = internal, FINALFUNC = linreg_newey_west_final, PARALLEL = SAFE, SSPACE = 4096);
COMMENT ON AGGREGATE linreg_newey_west(linreg_model, data record , t anyelement, lags integer, weight float8) IS 'the model with standard errors that allow correlation over time';
CREATE FUNCTION linreg_vif(model linreg_model) RETURNS TABLE (term text, vif float8)
    AS 'MODULE_PATHNAME', 'linreg_vif' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 100 ROWS 10;
COMMENT ON FUNCTION linreg_vif IS 'the variance inflation factor of each predictor';
CREATE FUNCTION linreg_condition_number(model linreg_model) RETURNS float8
    AS 'MODULE_PATHNAME', 'linreg_condition_number' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_condition_number IS
    'the condition number of the design, with its columns scaled to unit length';
CREATE FUNCTION linreg_float8(numeric) RETURNS float8 AS 'MODULE_PATHNAME', 'linreg_float8' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT;
COMMENT ON FUNCTION linreg_float8 IS 'the cast to float8, but quicker';
CREATE FUNCTION linreg_array(VARIADIC "any") RETURNS float8[] AS 'MODULE_PATHNAME', 'linreg_array' LANGUAGE c PARALLEL SAFE IMMUTABLE;
COMMENT ON FUNCTION linreg_array IS 'an array of numbers cast to float8[], but quicker';
CREATE FUNCTION linreg_ols(stats linreg_stats, intercept boolean DEFAULT true) RETURNS linreg_model
    AS 'MODULE_PATHNAME', 'linreg_ols' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 100;
COMMENT ON FUNCTION linreg_ols IS 'fits statistics by least squares';
CREATE FUNCTION linreg_ridge(stats linreg_stats, lambda float8, standardize boolean DEFAULT true, lower float8[] DEFAULT NULL, upper float8[] DEFAULT NULL, penalty_factor float8[] DEFAULT NULL, intercept boolean DEFAULT true)
    RETURNS linreg_model AS 'MODULE_PATHNAME', 'linreg_ridge' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 200;
COMMENT ON FUNCTION linreg_ridge IS 'fits statistics with an L2 penalty';
CREATE FUNCTION linreg_lasso(stats linreg_stats, lambda float8, standardize boolean DEFAULT true, lower float8[] DEFAULT NULL, upper float8[] DEFAULT NULL, penalty_factor float8[] DEFAULT NULL, intercept boolean DEFAULT true)
    RETURNS linreg_model AS 'MODULE_PATHNAME', 'linreg_lasso' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 200;
COMMENT ON FUNCTION linreg_lasso IS 'fits statistics with an L1 penalty';
CREATE FUNCTION linreg_elastic_net(stats linreg_stats, lambda float8, l1_ratio float8,
                                   standardize boolean DEFAULT true, lower float8[] DEFAULT NULL, upper float8[] DEFAULT NULL, penalty_factor float8[] DEFAULT NULL, intercept boolean DEFAULT true)
    RETURNS linreg_model AS 'MODULE_PATHNAME', 'linreg_elastic_net' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 200;
COMMENT ON FUNCTION linreg_elastic_net IS 'fits statistics with a mix of L1 and L2 penalties';
CREATE FUNCTION linreg_path(stats linreg_stats, l1_ratio float8 DEFAULT 1, lambdas float8[] DEFAULT NULL, n_lambdas integer DEFAULT 100, standardize boolean DEFAULT true, lower float8[] DEFAULT NULL, upper float8[] DEFAULT NULL, penalty_factor float8[] DEFAULT NULL, intercept boolean DEFAULT true)
    RETURNS TABLE (lambda float8, n_terms integer, model linreg_model)
    AS 'MODULE_PATHNAME', 'linreg_path' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 10000 ROWS 100;
COMMENT ON FUNCTION linreg_path IS 'a penalised fit for each lambda, from the largest down';
CREATE FUNCTION linreg_cv(folds linreg_stats[], l1_ratio float8 DEFAULT 1, lambdas float8[] DEFAULT NULL, n_lambdas integer DEFAULT 100, fold_order bigint[] DEFAULT NULL,
                          standardize boolean DEFAULT true, lower float8[] DEFAULT NULL, upper float8[] DEFAULT NULL, penalty_factor float8[] DEFAULT NULL, intercept boolean DEFAULT true)
    RETURNS TABLE (lambda float8, mse float8, mse_se float8, is_best boolean, is_1se boolean,
                   model linreg_model)
    AS 'MODULE_PATHNAME', 'linreg_cv' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 50000 ROWS 100;
COMMENT ON FUNCTION linreg_cv IS 'the cross-validated error of a penalised fit for each lambda';
CREATE FUNCTION linreg_predict(model linreg_model, x float8[]) RETURNS float8 AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 2;
COMMENT ON FUNCTION linreg_predict(linreg_model, x float8[]) IS 'the fitted value for a row';
CREATE FUNCTION linreg_interval(model linreg_model, x float8[], level float8 DEFAULT 0.95, weight float8 DEFAULT 1, OUT fit float8, OUT std_err float8, OUT conf_low float8, OUT conf_high float8, OUT pred_low float8, OUT pred_high float8) AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_interval(linreg_model, x float8[], float8, float8) IS 'the fitted value for a row, with its confidence and prediction intervals';
CREATE FUNCTION linreg_predict(model linreg_model, x float8) RETURNS float8 AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 2;
COMMENT ON FUNCTION linreg_predict(linreg_model, x float8) IS 'the fitted value for a row';
CREATE FUNCTION linreg_interval(model linreg_model, x float8, level float8 DEFAULT 0.95, weight float8 DEFAULT 1, OUT fit float8, OUT std_err float8, OUT conf_low float8, OUT conf_high float8, OUT pred_low float8, OUT pred_high float8) AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_interval(linreg_model, x float8, float8, float8) IS 'the fitted value for a row, with its confidence and prediction intervals';
CREATE FUNCTION linreg_predict(model linreg_model, x text) RETURNS float8 AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 2;
COMMENT ON FUNCTION linreg_predict(linreg_model, x text) IS 'the fitted value for a row';
CREATE FUNCTION linreg_interval(model linreg_model, x text, level float8 DEFAULT 0.95, weight float8 DEFAULT 1, OUT fit float8, OUT std_err float8, OUT conf_low float8, OUT conf_high float8, OUT pred_low float8, OUT pred_high float8) AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_interval(linreg_model, x text, float8, float8) IS 'the fitted value for a row, with its confidence and prediction intervals';
CREATE FUNCTION linreg_predict(model linreg_model, data record) RETURNS float8 AS 'MODULE_PATHNAME', 'linreg_predict' LANGUAGE c PARALLEL SAFE STABLE STRICT COST 2;
COMMENT ON FUNCTION linreg_predict(linreg_model, data record) IS 'the fitted value for a row';
CREATE FUNCTION linreg_interval(model linreg_model, data record, level float8 DEFAULT 0.95, weight float8 DEFAULT 1, OUT fit float8, OUT std_err float8, OUT conf_low float8, OUT conf_high float8, OUT pred_low float8, OUT pred_high float8) AS 'MODULE_PATHNAME', 'linreg_interval' LANGUAGE c PARALLEL SAFE STABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_interval(linreg_model, data record, float8, float8) IS 'the fitted value for a row, with its confidence and prediction intervals';
CREATE FUNCTION linreg_coefficients(model linreg_model, level float8 DEFAULT 0.95)
    RETURNS TABLE (term text, estimate float8, std_err float8, t_stat float8, p_value float8,
                   conf_low float8, conf_high float8)
    AS 'MODULE_PATHNAME', 'linreg_coefficients' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200 ROWS 10;
COMMENT ON FUNCTION linreg_coefficients IS 'a row per term, with its test and confidence interval';
CREATE FUNCTION linreg_summary(model linreg_model) RETURNS text
    AS 'MODULE_PATHNAME', 'linreg_summary' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 500;
COMMENT ON FUNCTION linreg_summary IS 'the model as a printed report';
CREATE FUNCTION linreg_vcov(model linreg_model) RETURNS float8[]
    AS 'MODULE_PATHNAME', 'linreg_vcov' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 100;
COMMENT ON FUNCTION linreg_vcov IS 'the covariance matrix of the coefficients';
CREATE FUNCTION linreg_stepwise(stats linreg_stats, direction text DEFAULT 'mixed', criterion text DEFAULT 'aic', p_enter float8 DEFAULT 0.05, p_remove float8 DEFAULT 0.10, keep anycompatible DEFAULT NULL::text[], max_terms integer DEFAULT NULL, intercept boolean DEFAULT true) RETURNS linreg_model
    AS 'MODULE_PATHNAME', 'linreg_stepwise' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 500;
COMMENT ON FUNCTION linreg_stepwise IS 'the model that adding and removing terms one at a time leads to';
CREATE FUNCTION linreg_stepwise_trace(stats linreg_stats, direction text DEFAULT 'mixed', criterion text DEFAULT 'aic', p_enter float8 DEFAULT 0.05, p_remove float8 DEFAULT 0.10, keep anycompatible DEFAULT NULL::text[], max_terms integer DEFAULT NULL, intercept boolean DEFAULT true)
    RETURNS TABLE (step integer, action text, term text, rss float8, criterion_value float8,
                   p_value float8)
    AS 'MODULE_PATHNAME', 'linreg_stepwise_trace' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 500 ROWS 10;
COMMENT ON FUNCTION linreg_stepwise_trace IS 'a row per step of linreg_stepwise';
CREATE FUNCTION linreg_best_subsets(stats linreg_stats, keep anycompatible DEFAULT NULL::text[], max_terms integer DEFAULT NULL, intercept boolean DEFAULT true)
    RETURNS TABLE (n_terms integer, terms text[], rss float8, adj_r2 float8, cp float8, aic float8,
                   bic float8, model linreg_model)
    AS 'MODULE_PATHNAME', 'linreg_best_subsets' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 5000 ROWS 10;
COMMENT ON FUNCTION linreg_best_subsets IS 'the best-fitting subset of the terms, of each size';
CREATE FUNCTION linreg_add(a linreg_stats, b linreg_stats) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_add' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 5;
COMMENT ON FUNCTION linreg_add IS 'the statistics with more rows put in';
CREATE OPERATOR + (LEFTARG = linreg_stats, RIGHTARG = linreg_stats, FUNCTION = linreg_add);
COMMENT ON OPERATOR + (linreg_stats, linreg_stats) IS 'the statistics with more rows put in';
CREATE FUNCTION linreg_subtract(a linreg_stats, b linreg_stats) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_subtract' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 5;
COMMENT ON FUNCTION linreg_subtract IS 'the statistics with some rows taken out';
CREATE OPERATOR - (LEFTARG = linreg_stats, RIGHTARG = linreg_stats, FUNCTION = linreg_subtract);
COMMENT ON OPERATOR - (linreg_stats, linreg_stats) IS 'the statistics with some rows taken out';
CREATE FUNCTION linreg_frequency(stats linreg_stats) RETURNS linreg_stats
    AS 'MODULE_PATHNAME', 'linreg_frequency' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 5;
COMMENT ON FUNCTION linreg_frequency IS 'the statistics, with weights read as counts of rows';
CREATE FUNCTION linreg_within(stats linreg_stats) RETURNS linreg_stats
    AS 'MODULE_PATHNAME', 'linreg_within' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 10;
COMMENT ON FUNCTION linreg_within IS 'the statistics about their own means, for fixed effects';
CREATE FUNCTION linreg_named(stats linreg_stats, VARIADIC names text[]) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_named_stats' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 20;
COMMENT ON FUNCTION linreg_named(linreg_stats, text[]) IS 'the same, with its predictors named';
CREATE FUNCTION linreg_named(stats linreg_stats, names varchar[]) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_named_stats' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 20;
COMMENT ON FUNCTION linreg_named(linreg_stats, varchar[]) IS 'the same, with its predictors named';
CREATE FUNCTION linreg_named(model linreg_model, VARIADIC names text[]) RETURNS linreg_model AS 'MODULE_PATHNAME', 'linreg_named_model' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 20;
COMMENT ON FUNCTION linreg_named(linreg_model, text[]) IS 'the same, with its predictors named';
CREATE FUNCTION linreg_named(model linreg_model, names varchar[]) RETURNS linreg_model AS 'MODULE_PATHNAME', 'linreg_named_model' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 20;
COMMENT ON FUNCTION linreg_named(linreg_model, varchar[]) IS 'the same, with its predictors named';
CREATE FUNCTION linreg_subset(stats linreg_stats, terms text[], response text DEFAULT NULL) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_subset' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 20;
COMMENT ON FUNCTION linreg_subset(linreg_stats, text[], text) IS 'the statistics of some columns';
CREATE FUNCTION linreg_subset(stats linreg_stats, terms text, response text DEFAULT NULL) RETURNS linreg_stats AS 'MODULE_PATHNAME', 'linreg_subset' LANGUAGE c PARALLEL SAFE IMMUTABLE COST 20;
COMMENT ON FUNCTION linreg_subset(linreg_stats, text, text) IS 'the statistics of some columns';
CREATE FUNCTION linreg_correlation(stats linreg_stats)
    RETURNS TABLE (term_a text, term_b text, correlation float8)
    AS 'MODULE_PATHNAME', 'linreg_correlation' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 100 ROWS 25;
COMMENT ON FUNCTION linreg_correlation IS 'the correlation of every pair of columns';
CREATE FUNCTION linreg_test(model linreg_model, terms text[], OUT f_stat float8, OUT df float8, OUT df_resid float8, OUT p_value float8) AS 'MODULE_PATHNAME', 'linreg_test_terms' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_test(linreg_model, text[]) IS 'the Wald test that some terms are all zero';
CREATE FUNCTION linreg_test(model linreg_model, terms text, OUT f_stat float8, OUT df float8, OUT df_resid float8, OUT p_value float8) AS 'MODULE_PATHNAME', 'linreg_test_terms' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_test(linreg_model, text) IS 'the Wald test that some terms are all zero';
CREATE FUNCTION linreg_test(model linreg_model, matrix float8[], rhs float8[] DEFAULT '{}', OUT f_stat float8, OUT df float8, OUT df_resid float8, OUT p_value float8) AS 'MODULE_PATHNAME', 'linreg_test_matrix' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_test(linreg_model, float8[], float8[]) IS 'the Wald test that matrix times the coefficients equals rhs';
CREATE FUNCTION linreg_test(model linreg_model, matrix float8[], rhs float8, OUT f_stat float8, OUT df float8, OUT df_resid float8, OUT p_value float8) AS 'MODULE_PATHNAME', 'linreg_test_matrix' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_test(linreg_model, float8[], float8) IS 'the Wald test that matrix times the coefficients equals rhs';
CREATE FUNCTION linreg_test(model linreg_model, matrix float8[], rhs text, OUT f_stat float8, OUT df float8, OUT df_resid float8, OUT p_value float8) AS 'MODULE_PATHNAME', 'linreg_test_matrix' LANGUAGE c PARALLEL SAFE IMMUTABLE STRICT COST 200;
COMMENT ON FUNCTION linreg_test(linreg_model, float8[], text) IS 'the Wald test that matrix times the coefficients equals rhs';
