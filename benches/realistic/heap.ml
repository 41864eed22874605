type 'a heap = Empty | Node of int * 'a * 'a heap * 'a heap

let rank = function Empty -> 0 | Node (r, _, _, _) -> r
let join x a b = if rank a < rank b then Node (rank a + 1, x, b, a) else Node (rank b + 1, x, a, b)

let rec merge first a b = match a, b with
  | Empty, h | h, Empty -> h
  | Node (_, x, al, ar), Node (_, y, bl, br) ->
    if first y x then join y bl (merge first a br) else join x al (merge first ar b)

let insert first x h = merge first (Node (1, x, Empty, Empty)) h
let earlier ((a : int), _) (b, _) = a < b
let next seed = (seed * 1103515245 + 12345) mod 536870912

let rec fill n seed h = if n = 0 then h else fill (n - 1) (next seed) (insert earlier (seed mod 1000, n) h)

let rec simulate steps seed h total = match h with
  | Node (_, (time, owner), left, right) when steps > 0 ->
    let rest = merge earlier left right in
    simulate (steps - 1) (next seed) (insert earlier (time + seed / 64 mod 1000, owner) rest) (total + time)
  | _ -> total

let () = Printf.printf "%d\n" (simulate (read_int ()) 7 (fill 2000 1 Empty) 0)
