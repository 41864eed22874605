(import (chezscheme))

(define-record-type vertex (nongenerative) (sealed #t) (fields (mutable edges) (mutable seen) (mutable distance)))

(define (vertices n) (if (fx= n 0) '() (cons (make-vertex '() 0 0) (vertices (fx- n 1)))))
(define (nth xs n) (if (fx= n 0) (car xs) (nth (cdr xs) (fx- n 1))))
(define (turn xs ys) (if (pair? xs) (turn (cdr xs) (cons (car xs) ys)) ys))

(define (connect count seed size all)
  (if (fx= count 0)
      all
      (let ([source (nth all (fxremainder count size))])
        (vertex-edges-set! source (cons (nth all (fxremainder seed size)) (vertex-edges source)))
        (connect (fx- count 1) (fxremainder (fx+ (fx* seed 75) 74) 65537) size all))))

(define (explore mark distance edges back)
  (cond [(null? edges) back]
        [(fx= (vertex-seen (car edges)) mark) (explore mark distance (cdr edges) back)]
        [else (vertex-seen-set! (car edges) mark)
              (vertex-distance-set! (car edges) distance)
              (explore mark distance (cdr edges) (cons (car edges) back))]))

(define (search mark front back total)
  (cond [(pair? front)
         (let* ([v (car front)] [distance (vertex-distance v)])
           (search mark (cdr front) (explore mark (fx+ distance 1) (vertex-edges v) back) (fx+ total distance)))]
        [(pair? back) (search mark (turn back '()) '() total)]
        [else total]))

(define (rounds i all total)
  (if (fx= i 0)
      total
      (rounds (fx- i 1) all (search i (explore i 0 (list (nth all (fxremainder i 1500))) '()) '() total))))

(printf "~a\n" (rounds (read) (connect 6000 1 1500 (vertices 1500)) 0))
