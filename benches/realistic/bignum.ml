let rec digits n = if n = 0 then [] else n mod 10000 :: digits (n / 10000)

let rec scale k carry = function
  | [] -> digits carry
  | x :: rest -> let n = k * x + carry in n mod 10000 :: scale k (n / 10000) rest

let rec add carry xs ys = match xs, ys with
  | [], rest | rest, [] -> scale 1 carry rest
  | x :: xs, y :: ys -> let n = x + y + carry in n mod 10000 :: add (n / 10000) xs ys

let rec multiply xs ys = match xs with [] -> [] | x :: rest -> add 0 (scale x 0 ys) (0 :: multiply rest ys)

let rec divide xs k = match xs with
  | [] -> ([], 0)
  | x :: rest ->
    let quotient, remainder = divide rest k in
    let n = remainder * 10000 + x in
    (n / k :: quotient, n mod k)

let rec factorial n = if n = 0 then [ 1 ] else scale n 0 (factorial (n - 1))
let rec remainders k xs = if k < 1000 then 0 else let q, r = divide xs k in r + remainders (k - 1) q

let rec rounds i total =
  if i = 0 then total
  else let f = factorial (300 + i mod 50) in rounds (i - 1) (total + remainders 1040 (add 0 (digits i) (multiply f f)))

let () = Printf.printf "%d\n" (rounds (read_int ()) 0)
