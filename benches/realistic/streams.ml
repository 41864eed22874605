type stream = { head : int; tail : stream Lazy.t }

let tail s = Lazy.force s.tail
let rec from n = { head = n; tail = lazy (from (n + 1)) }
let rec map f s = { head = f s.head; tail = lazy (map f (tail s)) }

let rec filter keep s =
  if keep s.head then { head = s.head; tail = lazy (filter keep (tail s)) } else filter keep (tail s)

let rec sieve s = let p = s.head in { head = p; tail = lazy (sieve (filter (fun n -> n mod p > 0) (tail s))) }

let rec merge a b =
  if a.head < b.head then { head = a.head; tail = lazy (merge (tail a) b) }
  else if b.head < a.head then { head = b.head; tail = lazy (merge a (tail b)) }
  else { head = a.head; tail = lazy (merge (tail a) (tail b)) }

let rec nth n s = if n = 0 then s.head else nth (n - 1) (tail s)

let hamming () =
  let rec s = { head = 1; tail = lazy (merge (times 2) (merge (times 3) (times 5))) }
  and times k = map (fun n -> k * n) s in
  s

let rec rounds i total =
  if i = 0 then total else rounds (i - 1) (total + nth 300 (sieve (from 2)) + nth (5000 + i) (hamming ()) mod 1009)

let () = Printf.printf "%d\n" (rounds (read_int ()) 0)
