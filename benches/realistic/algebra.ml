type e = Num of int | Var of int | Sum of e * e | Product of e * e | Power of e * int

let sum a b = match a, b with
  | Num m, Num n -> Num (m + n) | Num 0, _ -> b | _, Num 0 -> a | _ -> Sum (a, b)

let product a b = match a, b with
  | Num m, Num n -> Num (m * n) | Num 0, _ | _, Num 0 -> Num 0
  | Num 1, _ -> b | _, Num 1 -> a | _ -> Product (a, b)

let power a n = if n = 0 then Num 1 else if n = 1 then a else Power (a, n)

let rec derive x = function
  | Num _ -> Num 0
  | Var v -> Num (if v = x then 1 else 0)
  | Sum (a, b) -> sum (derive x a) (derive x b)
  | Product (a, b) -> sum (product (derive x a) b) (product a (derive x b))
  | Power (a, n) -> product (product (Num n) (power a (n - 1))) (derive x a)

let rec raise a n = if n = 0 then 1 else a * raise a (n - 1) mod 10007

let rec value at = function
  | Num n -> n mod 10007
  | Var v -> at + v
  | Sum (a, b) -> (value at a + value at b) mod 10007
  | Product (a, b) -> value at a * value at b mod 10007
  | Power (a, n) -> raise (value at a) n

let rec nth n e = if n = 0 then e else nth (n - 1) (derive (n mod 4 / 3) e)

let rec rounds i total =
  if i = 0 then total
  else
    let x = Var 0 and y = Var 1 in
    let f = product (power (sum (product x y) (Num i)) 4) (product (sum x (power y 3)) (power (sum x (Num 2)) 5)) in
    rounds (i - 1) (total + value (i mod 100) (nth 5 f))

let () = Printf.printf "%d\n" (rounds (read_int ()) 0)
