(import (chezscheme))

(define-record-type var (nongenerative) (sealed #t) (fields name))
(define-record-type add (nongenerative) (sealed #t) (fields a b))
(define-record-type mul (nongenerative) (sealed #t) (fields a b))
(define-record-type pow (nongenerative) (sealed #t) (fields a n))

(define (sum a b)
  (cond [(and (fixnum? a) (fixnum? b)) (fx+ a b)] [(eq? a 0) b] [(eq? b 0) a] [else (make-add a b)]))

(define (product a b)
  (cond [(and (fixnum? a) (fixnum? b)) (fx* a b)] [(or (eq? a 0) (eq? b 0)) 0]
        [(eq? a 1) b] [(eq? b 1) a] [else (make-mul a b)]))

(define (power a n) (cond [(fx= n 0) 1] [(fx= n 1) a] [else (make-pow a n)]))

(define (derive x e)
  (cond [(fixnum? e) 0]
        [(var? e) (if (fx= (var-name e) x) 1 0)]
        [(add? e) (sum (derive x (add-a e)) (derive x (add-b e)))]
        [(mul? e) (sum (product (derive x (mul-a e)) (mul-b e)) (product (mul-a e) (derive x (mul-b e))))]
        [else (product (product (pow-n e) (power (pow-a e) (fx- (pow-n e) 1))) (derive x (pow-a e)))]))

(define (raised a n) (if (fx= n 0) 1 (fxremainder (fx* a (raised a (fx- n 1))) 10007)))

(define (value at e)
  (cond [(fixnum? e) (fxremainder e 10007)]
        [(var? e) (fx+ at (var-name e))]
        [(add? e) (fxremainder (fx+ (value at (add-a e)) (value at (add-b e))) 10007)]
        [(mul? e) (fxremainder (fx* (value at (mul-a e)) (value at (mul-b e))) 10007)]
        [else (raised (value at (pow-a e)) (pow-n e))]))

(define (nth n e) (if (fx= n 0) e (nth (fx- n 1) (derive (fxquotient (fxremainder n 4) 3) e))))

(define (rounds i total)
  (if (fx= i 0)
      total
      (let* ([x (make-var 0)] [y (make-var 1)]
             [f (product (power (sum (product x y) i) 4) (product (sum x (power y 3)) (power (sum x 2) 5)))])
        (rounds (fx- i 1) (fx+ total (value (fxremainder i 100) (nth 5 f)))))))

(printf "~a\n" (rounds (read) 0))
