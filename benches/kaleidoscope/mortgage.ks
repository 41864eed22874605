# Finds by bisection the monthly payment that clears a loan, and sums it over a table of rates and terms.
def binary : 1 (a b) b;
def binary > 10 (a b) b < a;

# What is still owed at the end. Insurance is charged while more than 80% is outstanding.
def owed(loan rate months payment)
  var balance = loan in
    (for month = 1, month < months in
      var insurance = if balance > 0.8 * loan then 0.0004 * loan else 0 in
        balance = balance * (1 + rate) + insurance - payment) :
    balance;

def bisect(loan rate months low high)
  var middle = 0.5 * (low + high) in
    if high - low < 0.0001 then middle
    else if owed(loan, rate, months, middle) > 0 then bisect(loan, rate, months, middle, high)
    else bisect(loan, rate, months, low, middle);

def table(loan rates)
  var total = 0 in
    (for step = 1, step < rates in
      for years = 10, years < 40 in
        total = total + bisect(loan, 0.00002 * step, 12 * years, 0, loan)) :
    total;

table(250000, 400);
# out: 20465868.445637
