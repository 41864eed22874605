(import (chezscheme))

(define-record-type node (nongenerative) (sealed #t) (fields rank item left right))

(define (rank h) (if h (node-rank h) 0))

(define (join x a b)
  (if (fx< (rank a) (rank b)) (make-node (fx+ (rank a) 1) x b a) (make-node (fx+ (rank b) 1) x a b)))

(define (meld first a b)
  (cond [(not a) b] [(not b) a]
        [(first (node-item b) (node-item a)) (join (node-item b) (node-left b) (meld first a (node-right b)))]
        [else (join (node-item a) (node-left a) (meld first (node-right a) b))]))

(define (insert first x h) (meld first (make-node 1 x #f #f) h))
(define (earlier a b) (fx< (car a) (car b)))
(define (next seed) (fxremainder (fx+ (fx* seed 1103515245) 12345) 536870912))

(define (fill n seed h)
  (if (fx= n 0) h (fill (fx- n 1) (next seed) (insert earlier (cons (fxremainder seed 1000) n) h))))

(define (simulate steps seed h total)
  (if (fx= steps 0)
      total
      (let* ([event (node-item h)]
             [rest (meld earlier (node-left h) (node-right h))]
             [later (cons (fx+ (car event) (fxremainder (fxquotient seed 64) 1000)) (cdr event))])
        (simulate (fx- steps 1) (next seed) (insert earlier later rest) (fx+ total (car event))))))

(printf "~a\n" (simulate (read) 7 (fill 2000 1 #f) 0))
