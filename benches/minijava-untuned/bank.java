// Runs a bank month by month: transfers between three kinds of account, then interest, fees and statements.
class Bank {
    private static int seed = 1929;
    public static int random(int bound) {
        seed = seed * 214013 + 2531011;
        int value = seed / 65536 + 32768;
        return value - value / bound * bound;
    }
    public static Account open(String owner) {
        int kind = random(10);
        Account account;
        if (kind < 5) account = new Account(); else if (kind < 8) account = new Savings(); else account = new Credit();
        return account.init(owner, 20000 + random(50000));
    }
    public static void main(String[] args) {
        int months = Integer.parseInt(args[0]), refused = 0, i = 0;
        String[] names = new String[4];
        names[0] = "Ada"; names[1] = "Bruno"; names[2] = "Chidi"; names[3] = "Dagny";
        Account[] accounts = new Account[2000];
        while (i < accounts.length) {
            accounts[i] = open(names[random(4)] + " " + names[random(4)] + "son");
            i = i + 1;
        }
        String[] statements = new String[accounts.length];
        while (months > 0) {
            i = 0;
            while (i < 30000) {
                Account from = accounts[random(accounts.length)], to = accounts[random(accounts.length)];
                int amount = 100 + random(9000);
                if (from != to && from.withdraw(amount)) to.deposit(amount); else refused = refused + 1;
                i = i + 1;
            }
            i = 0;
            while (i < accounts.length) {
                accounts[i].endMonth();
                statements[i] = accounts[i].statement();
                i = i + 1;
            }
            months = months - 1;
        }
        int total = 0, richest = 0;
        i = 0;
        while (i < accounts.length) {
            total = total + accounts[i].getBalance();
            if (accounts[i].getBalance() > accounts[richest].getBalance()) richest = i; else {}
            i = i + 1;
        }
        System.out.println(statements[richest]);
        System.out.print("held: "); System.out.println(total);
        System.out.print("refused: "); System.out.println(refused);
    }
}
class Account {
    String owner;
    int balance;
    public Account init(String name, int opening) { owner = name; balance = opening; return this; }
    public int getBalance() { return balance; }
    public String kind() { return "current"; }
    public int deposit(int amount) { balance = balance + amount; return balance; }
    public boolean canPay(int amount) { return amount <= balance; }
    public boolean withdraw(int amount) {
        if (this.canPay(amount)) { balance = balance - amount; return true; } else return false;
    }
    public int endMonth() { if (balance < 10000) balance = balance - 150; else {} return balance; }
    public String statement() {
        String state;
        if (balance < 0) state = "overdrawn"; else state = "in credit";
        return owner + ", your " + this.kind() + " account is " + state;
    }
}
class Savings extends Account {
    int withdrawals;
    public String kind() { return "savings"; }
    public boolean withdraw(int amount) {
        if (withdrawals < 20 && this.canPay(amount)) {
            balance = balance - amount;
            withdrawals = withdrawals + 1;
            return true;
        } else return false;
    }
    public int endMonth() { withdrawals = 0; balance = balance + balance / 1200; return balance; }
}
class Credit extends Account {
    public String kind() { return "credit"; }
    public boolean canPay(int amount) { return amount <= balance + 50000; }
    public int endMonth() { if (balance < 0 && this.canPay(0)) balance = balance + balance * 18 / 1200; else {} return balance; }
}
// args: 1000
// out: Ada Adason, your savings account is in credit
// out: held: -91766513
// out: refused: 17113973
