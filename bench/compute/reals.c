#include "kernels.h"

#include <math.h>
#include <string.h>

enum {
    PRODUCTS = 1000,
    TERMS = 16,
    STEPS = 64,
    INPUTS = 32,
    HIDDEN = 16,
    LESSONS = 16,
    EPOCHS = 150,
    UNKNOWNS = 96
};

/* Of two positive, normal floats whose product is normal: by shifts and additions, rounded to even. */
static uint32_t soft_product(uint32_t left, uint32_t right) {
    const uint32_t one = 1U << 23;
    uint64_t product = 0;
    for (int bit = 0; bit < 24; bit++)
        product += (uint64_t)(left % one + one) * ((right % one + one) >> bit & 1) << bit;
    const int dropped = 23 + (int)(product >> 47);
    const uint64_t rounded =
        (product + ((uint64_t)1 << (dropped - 1)) - 1 + (product >> dropped & 1)) >> dropped;
    return (left / one + right / one - 127 + dropped - 24) * one + (uint32_t)rounded;
}

uint64_t multiply_in_software(size_t count, uint64_t seed) {
    uint64_t digest = 0;
    for (size_t done = 0; done < count * PRODUCTS; done++) {
        union {
            uint32_t bits;
            float value;
        } left = {(100U << 23) + random_below(&seed, 50U << 23)},
          right = {(100U << 23) + random_below(&seed, 50U << 23)},
          product = {soft_product(left.bits, right.bits)};
        check(product.value == left.value * right.value, "the product is the processor's");
        digest += product.bits;
    }
    return digest;
}

/* The coefficient of cos(nx) in exp(r cos x) cos(r sin x) is r^n / n!. The time goes to the C library's
 * functions, whose last bits differ between libraries, so the digest has only three decimals of each. */
uint64_t find_fourier_series(size_t count, uint64_t seed) {
    const double turn = 6.283185307179586;
    uint64_t digest = 0;
    while (count--) {
        const double radius = 1 + next_random(&seed) / 0x1p32;
        double expected = 1;
        for (int term = 1; term <= TERMS; term++) {
            double sum = 0;
            for (int step = 0; step < STEPS; step++) {
                const double x = turn * step / STEPS;
                sum += exp(radius * cos(x)) * cos(radius * sin(x)) * cos(term * x);
            }
            expected *= radius / term;
            check(fabs(2 * sum / STEPS - expected) < 1e-12, "the coefficient is the known one");
            digest += (uint64_t)(2000 * fabs(sum) / STEPS);
        }
    }
    return digest;
}

typedef struct network {
    double first[HIDDEN][INPUTS];
    double second[HIDDEN];
} network;

static double squash(double value) {
    return value / (1 + fabs(value));
}

static double slope_at(double squashed) {
    return (1 - fabs(squashed)) * (1 - fabs(squashed));
}

/* One step of back-propagation. Returns the answer before it. */
static double teach(network *net, const double inputs[INPUTS], double wanted) {
    double hidden[HIDDEN], answer = 0;
    for (size_t unit = 0; unit < HIDDEN; unit++) {
        double sum = 0;
        for (size_t input = 0; input < INPUTS; input++)
            sum += net->first[unit][input] * inputs[input];
        hidden[unit] = squash(sum);
        answer += net->second[unit] * hidden[unit];
    }
    const double step = 0.05 * (wanted - answer);
    for (size_t unit = 0; unit < HIDDEN; unit++) {
        const double share = step * net->second[unit] * slope_at(hidden[unit]);
        net->second[unit] += step * hidden[unit];
        for (size_t input = 0; input < INPUTS; input++)
            net->first[unit][input] += share * inputs[input];
    }
    return answer;
}

static void fill_randomly(double *values, size_t count, uint64_t *seed) {
    while (count--)
        *values++ = next_random(seed) / 0x1p32 - 0.5;
}

uint64_t train_network(size_t count, uint64_t seed) {
    static network net;
    static double lessons[LESSONS][INPUTS];
    uint64_t digest = 0;
    while (count--) {
        for (size_t unit = 0; unit < HIDDEN; unit++)
            fill_randomly(net.first[unit], INPUTS, &seed);
        fill_randomly(net.second, HIDDEN, &seed);
        for (size_t lesson = 0; lesson < LESSONS; lesson++)
            fill_randomly(lessons[lesson], INPUTS, &seed);
        for (size_t epoch = 1; epoch <= EPOCHS; epoch++)
            for (size_t lesson = 0; lesson < LESSONS; lesson++) {
                const double wanted = lesson % 2 ? 0.5 : -0.5, answer = teach(&net, lessons[lesson], wanted);
                check(epoch < EPOCHS || fabs(answer - wanted) < 0.25, "the lesson was learnt");
            }
        digest += (uint64_t)(1e12 * fabs(net.second[0]));
    }
    return digest;
}

typedef double equation[UNKNOWNS + 1];

/* With partial pivoting. The right-hand side is the last column. */
static void eliminate(equation rows[UNKNOWNS]) {
    for (size_t column = 0; column < UNKNOWNS; column++) {
        size_t pivot = column;
        for (size_t row = column + 1; row < UNKNOWNS; row++)
            if (fabs(rows[row][column]) > fabs(rows[pivot][column]))
                pivot = row;
        for (size_t index = 0; index <= UNKNOWNS; index++) {
            const double moved = rows[pivot][index];
            rows[pivot][index] = rows[column][index];
            rows[column][index] = moved;
        }
        for (size_t row = column + 1; row < UNKNOWNS; row++) {
            const double factor = rows[row][column] /= rows[column][column];
            for (size_t index = column + 1; index <= UNKNOWNS; index++)
                rows[row][index] -= factor * rows[column][index];
        }
    }
}

uint64_t solve_by_lu(size_t count, uint64_t seed) {
    static equation given[UNKNOWNS], rows[UNKNOWNS];
    uint64_t digest = 0;
    while (count--) {
        for (size_t row = 0; row < UNKNOWNS; row++)
            fill_randomly(given[row], UNKNOWNS + 1, &seed);
        memcpy(rows, given, sizeof rows);
        eliminate(rows);

        double solution[UNKNOWNS];
        for (size_t row = UNKNOWNS; row-- > 0;) {
            double rest = rows[row][UNKNOWNS];
            for (size_t index = row + 1; index < UNKNOWNS; index++)
                rest -= rows[row][index] * solution[index];
            solution[row] = rest / rows[row][row];
        }
        for (size_t row = 0; row < UNKNOWNS; row++) {
            double sum = 0;
            for (size_t index = 0; index < UNKNOWNS; index++)
                sum += given[row][index] * solution[index];
            check(fabs(sum - given[row][UNKNOWNS]) < 1e-6, "the solution fits the equations");
        }
        digest += (uint64_t)(1e6 * fabs(solution[0]));
    }
    return digest;
}
