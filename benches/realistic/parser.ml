let token wanted = function c :: rest when wanted c -> Some (c, rest) | _ -> None
let symbol (code : int) = token (fun c -> c = code)
let give value text = Some (value, text)
let bind p f text = match p text with Some (v, rest) -> f v rest | None -> None
let either p q text = match p text with None -> q text | r -> r

let rec repeat step so_far text =
  match step so_far text with Some (v, rest) -> repeat step v rest | None -> Some (so_far, text)

let digit text = token (fun c -> c < 10) text
let number text = bind digit (repeat (fun n -> bind digit (fun d -> give (10 * n + d)))) text
let infix code operand f left = bind (symbol code) (fun _ -> bind operand (fun right -> give (f left right)))

let rec factor text =
  either number (bind (symbol 13) (fun _ -> bind expression (fun v -> bind (symbol 14) (fun _ -> give v)))) text

and term text = bind factor (repeat (infix 12 factor (fun a b -> a * b mod 10007))) text

and expression text = bind term (repeat (fun v -> either (infix 10 term ( + ) v) (infix 11 term ( - ) v))) text

let rec write size seed rest =
  if size < 2 then seed mod 10 :: seed / 10 mod 10 :: rest
  else
    let left = 1 + seed mod (size - 1) in
    let after_it = 10 + seed mod 3 :: write (size - left) ((seed * 31 + 7) mod 65521) (14 :: rest) in
    13 :: write left ((seed * 17 + 3) mod 65521) after_it

let rec rounds i text total =
  if i = 0 then total else rounds (i - 1) text (total + fst (Option.get (expression text)) + i)

let () = Printf.printf "%d\n" (rounds (read_int ()) (write 2000 4242 []) 0)
