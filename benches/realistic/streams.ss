(import (chezscheme))

(define (tail s)
  (when (procedure? (cdr s)) (set-cdr! s ((cdr s))))
  (cdr s))

(define (from n) (cons n (lambda () (from (fx+ n 1)))))
(define (each f s) (cons (f (car s)) (lambda () (each f (tail s)))))

(define (keeping keep s)
  (if (keep (car s)) (cons (car s) (lambda () (keeping keep (tail s)))) (keeping keep (tail s))))

(define (sieve s)
  (let ([p (car s)]) (cons p (lambda () (sieve (keeping (lambda (n) (fx> (fxremainder n p) 0)) (tail s)))))))

(define (meld a b)
  (cond [(fx< (car a) (car b)) (cons (car a) (lambda () (meld (tail a) b)))]
        [(fx< (car b) (car a)) (cons (car b) (lambda () (meld a (tail b))))]
        [else (cons (car a) (lambda () (meld (tail a) (tail b))))]))

(define (nth n s) (if (fx= n 0) (car s) (nth (fx- n 1) (tail s))))

(define (hamming)
  (define (times k) (each (lambda (n) (fx* k n)) s))
  (define s (cons 1 (lambda () (meld (times 2) (meld (times 3) (times 5))))))
  s)

(define (rounds i total)
  (if (fx= i 0)
      total
      (rounds (fx- i 1) (fx+ total (nth 300 (sieve (from 2))) (fxremainder (nth (fx+ 5000 i) (hamming)) 1009)))))

(printf "~a\n" (rounds (read) 0))
