type vertex = { mutable edges : vertex list; mutable seen : int; mutable distance : int }

let rec vertices n = if n = 0 then [] else { edges = []; seen = 0; distance = 0 } :: vertices (n - 1)

let rec connect count seed size all =
  if count = 0 then all
  else
    let source = List.nth all (count mod size) in
    source.edges <- List.nth all (seed mod size) :: source.edges;
    connect (count - 1) ((seed * 75 + 74) mod 65537) size all

let rec visit mark distance edges back = match edges with
  | [] -> back
  | v :: rest when v.seen = mark -> visit mark distance rest back
  | v :: rest -> v.seen <- mark; v.distance <- distance; visit mark distance rest (v :: back)

let rec search mark front back total = match front, back with
  | v :: rest, _ -> search mark rest (visit mark (v.distance + 1) v.edges back) (total + v.distance)
  | [], [] -> total
  | [], _ -> search mark (List.rev back) [] total

let rec rounds i all total =
  if i = 0 then total else rounds (i - 1) all (search i (visit i 0 [ List.nth all (i mod 1500) ] []) [] total)

let () = Printf.printf "%d\n" (rounds (read_int ()) (connect 6000 1 1500 (vertices 1500)) 0)
