/* The value is stored as the text of its array literal. */
CREATE TYPE linreg_column_names;
CREATE FUNCTION linreg_column_names_in(cstring) RETURNS linreg_column_names
    C_FUNCTION('linreg_column_names_in') IMMUTABLE STRICT;
CREATE FUNCTION linreg_column_names_out(linreg_column_names) RETURNS cstring
    AS 'textout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION linreg_column_names_recv(internal) RETURNS linreg_column_names
    AS 'textrecv' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION linreg_column_names_send(linreg_column_names) RETURNS bytea
    AS 'textsend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE linreg_column_names (INPUT = linreg_column_names_in, OUTPUT = linreg_column_names_out,
    RECEIVE = linreg_column_names_recv, SEND = linreg_column_names_send, LIKE = pg_catalog.text);
COMMENT ON FUNCTION linreg_column_names_in IS 'input or output of a type';
COMMENT ON FUNCTION linreg_column_names_out IS 'input or output of a type';
COMMENT ON FUNCTION linreg_column_names_recv IS 'input or output of a type';
COMMENT ON FUNCTION linreg_column_names_send IS 'input or output of a type';
COMMENT ON TYPE linreg_column_names IS 'the column names of a row that is sent to another server';
COMMENT ON TYPE linreg_column_names[] IS 'the column names of rows that are sent to another server';
