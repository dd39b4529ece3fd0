#define WALD_TEST(parameters, types, c_name, comment) \
    CREATE FUNCTION linreg_test(model linreg_model, LIST parameters, OUT f_stat float8, \
            OUT df float8, OUT df_resid float8, OUT p_value float8) \
        C_FUNCTION(c_name) IMMUTABLE STRICT COST 200 SUPPORT linreg_function_support; \
    COMMENT ON FUNCTION linreg_test(linreg_model, LIST types) IS comment;

#define WALD_TERMS_TEST(type) \
    WALD_TEST((terms type), (type), 'linreg_test_terms', 'the Wald test that some terms are all zero')

#define WALD_MATRIX_TEST(type, ...) \
    WALD_TEST((matrix float8[], rhs type __VA_ARGS__), (float8[], type), 'linreg_test_matrix', \
        'the Wald test that matrix times the coefficients equals rhs')

WALD_TERMS_TEST(text[])
WALD_TERMS_TEST(text)
WALD_MATRIX_TEST(float8[], DEFAULT '{}')
WALD_MATRIX_TEST(float8)
WALD_MATRIX_TEST(text)
