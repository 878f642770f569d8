/* SLEEF promises the same bits on every platform for the functions with "cinz" in their names.
 * Those that end in "purec" use no instruction that a processor may lack. */
#include <math.h>
#include <sleef.h>
#include <tickwell/math.h>

/* The promise leaves out NaN, whose sign and payload are the processor's choice. And releases of
 * SLEEF disagree on the last results before an overflow, so here all of those overflow. */
static double settled(double result)
{
    if (fabs(result) > 1.7976e308)
        return copysign(INFINITY, result);
    return isnan(result) ? (double)NAN : result;
}

static float settled_float(float result)
{
    return isnan(result) ? NAN : result;
}

double tw_math_sin(double angle)
{
    return settled(Sleef_cinz_sind1_u10purec(angle));
}

float tw_math_sinf(float angle)
{
    return settled_float(Sleef_cinz_sinf1_u10purec(angle));
}

double tw_math_cos(double angle)
{
    return settled(Sleef_cinz_cosd1_u10purec(angle));
}

float tw_math_cosf(float angle)
{
    return settled_float(Sleef_cinz_cosf1_u10purec(angle));
}

double tw_math_tan(double angle)
{
    return settled(Sleef_cinz_tand1_u10purec(angle));
}

float tw_math_tanf(float angle)
{
    return settled_float(Sleef_cinz_tanf1_u10purec(angle));
}

double tw_math_atan2(double y, double x)
{
    return settled(Sleef_cinz_atan2d1_u10purec(y, x));
}

float tw_math_atan2f(float y, float x)
{
    return settled_float(Sleef_cinz_atan2f1_u10purec(y, x));
}

double tw_math_exp(double exponent)
{
    return settled(Sleef_cinz_expd1_u10purec(exponent));
}

float tw_math_expf(float exponent)
{
    return settled_float(Sleef_cinz_expf1_u10purec(exponent));
}

double tw_math_log(double number)
{
    return settled(Sleef_cinz_logd1_u10purec(number));
}

float tw_math_logf(float number)
{
    return settled_float(Sleef_cinz_logf1_u10purec(number));
}

double tw_math_pow(double base, double exponent)
{
    return settled(Sleef_cinz_powd1_u10purec(base, exponent));
}

float tw_math_powf(float base, float exponent)
{
    return settled_float(Sleef_cinz_powf1_u10purec(base, exponent));
}
