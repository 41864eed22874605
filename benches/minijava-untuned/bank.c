#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { ACCOUNTS = 2000 };
static int seed = 1929;
static int rnd(int bound) { seed = seed * 214013 + 2531011; return (seed / 65536 + 32768) % bound; }
typedef struct Account Account;
typedef struct { const char *name; bool (*can_pay)(Account *, int), (*withdraw)(Account *, int); void (*end_month)(Account *); } Kind;
struct Account { const Kind *kind; char *owner; int balance, withdrawals; };
static bool can_pay(Account *a, int amount) { return amount <= a->balance; }
static bool credit_can_pay(Account *a, int amount) { return amount <= a->balance + 50000; }
static bool withdraw(Account *a, int amount) {
    if (!a->kind->can_pay(a, amount)) return false;
    a->balance -= amount;
    return true;
}
static bool savings_withdraw(Account *a, int amount) {
    if (a->withdrawals >= 20 || !can_pay(a, amount)) return false;
    a->balance -= amount; a->withdrawals++;
    return true;
}
static void current_end(Account *a) { if (a->balance < 10000) a->balance -= 150; }
static void savings_end(Account *a) { a->withdrawals = 0; a->balance += a->balance / 1200; }
static void credit_end(Account *a) { if (a->balance < 0 && credit_can_pay(a, 0)) a->balance += a->balance * 18 / 1200; }
static const Kind current = {"current", can_pay, withdraw, current_end}, savings = {"savings", can_pay, savings_withdraw, savings_end},
                  credit = {"credit", credit_can_pay, withdraw, credit_end};
static char *join(int count, const char **parts) {
    size_t length = 1;
    for (int i = 0; i < count; i++) length += strlen(parts[i]);
    char *text = malloc(length), *end = text;
    for (int i = 0; i < count; i++) end = stpcpy(end, parts[i]);
    return text;
}
static char *statement(Account *a) {
    return join(5, (const char *[]){a->owner, ", your ", a->kind->name, " account is ", a->balance < 0 ? "overdrawn" : "in credit"});
}
static Account *open_account(char *owner) {
    int kind = rnd(10);
    Account *a = malloc(sizeof *a);
    *a = (Account){kind < 5 ? &current : kind < 8 ? &savings : &credit, owner, 20000 + rnd(50000), 0};
    return a;
}
int main(int argc, char **argv) {
    const char *names[] = {"Ada", "Bruno", "Chidi", "Dagny"};
    Account *accounts[ACCOUNTS];
    char *statements[ACCOUNTS] = {0};
    int refused = 0, total = 0, richest = 0;
    for (int i = 0; i < ACCOUNTS; i++) {
        const char *first = names[rnd(4)], *last = names[rnd(4)];
        accounts[i] = open_account(join(4, (const char *[]){first, " ", last, "son"}));
    }
    for (int months = atoi(argv[1]); months > 0; months--) {
        for (int i = 0; i < 30000; i++) {
            Account *from = accounts[rnd(ACCOUNTS)], *to = accounts[rnd(ACCOUNTS)];
            int amount = 100 + rnd(9000);
            if (from != to && from->kind->withdraw(from, amount)) to->balance += amount; else refused++;
        }
        for (int i = 0; i < ACCOUNTS; i++) {
            accounts[i]->kind->end_month(accounts[i]);
            free(statements[i]);
            statements[i] = statement(accounts[i]);
        }
    }
    for (int i = 0; i < ACCOUNTS; i++) {
        total += accounts[i]->balance;
        if (accounts[i]->balance > accounts[richest]->balance) richest = i;
    }
    printf("%s\nheld: %d\nrefused: %d\n", statements[richest], total, refused);
}
