#include <stdio.h>

static double owed(double loan, double rate, double months, double payment) {
    double balance = loan;
    for (double month = 1; month <= months; month++) {
        double insurance = balance > 0.8 * loan ? 0.0004 * loan : 0;
        balance = balance * (1 + rate) + insurance - payment;
    }
    return balance;
}

static double bisect(double loan, double rate, double months, double low, double high) {
    double middle = 0.5 * (low + high);
    if (high - low < 0.0001) return middle;
    return owed(loan, rate, months, middle) > 0 ? bisect(loan, rate, months, middle, high) : bisect(loan, rate, months, low, middle);
}

static double table(double loan, double rates) {
    double total = 0;
    for (double step = 1; step <= rates; step++)
        for (double years = 10; years <= 40; years++) total += bisect(loan, 0.00002 * step, 12 * years, 0, loan);
    return total;
}

int main(void) { printf("%f\n", table(250000, 400)); }
