(import (chezscheme))

(define (digits n) (if (fx= n 0) '() (cons (fxremainder n 10000) (digits (fxquotient n 10000)))))

(define (scale k carry xs)
  (if (null? xs)
      (digits carry)
      (let ([n (fx+ (fx* k (car xs)) carry)]) (cons (fxremainder n 10000) (scale k (fxquotient n 10000) (cdr xs))))))

(define (add carry xs ys)
  (cond [(null? xs) (scale 1 carry ys)]
        [(null? ys) (scale 1 carry xs)]
        [else (let ([n (fx+ (car xs) (car ys) carry)])
                (cons (fxremainder n 10000) (add (fxquotient n 10000) (cdr xs) (cdr ys))))]))

(define (multiply xs ys) (if (null? xs) '() (add 0 (scale (car xs) 0 ys) (cons 0 (multiply (cdr xs) ys)))))

(define (divide xs k)
  (if (null? xs)
      (values '() 0)
      (let-values ([(high left) (divide (cdr xs) k)])
        (let ([n (fx+ (fx* left 10000) (car xs))]) (values (cons (fxquotient n k) high) (fxremainder n k))))))

(define (factorial n) (if (fx= n 0) '(1) (scale n 0 (factorial (fx- n 1)))))

(define (remainders k xs)
  (if (fx< k 1000) 0 (let-values ([(q r) (divide xs k)]) (fx+ r (remainders (fx- k 1) q)))))

(define (rounds i total)
  (if (fx= i 0)
      total
      (let ([f (factorial (fx+ 300 (fxremainder i 50)))])
        (rounds (fx- i 1) (fx+ total (remainders 1040 (add 0 (digits i) (multiply f f))))))))

(printf "~a\n" (rounds (read) 0))
