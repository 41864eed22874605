(import (chezscheme))

(define (token wanted) (lambda (text) (and (pair? text) (wanted (car text)) (cons (car text) (cdr text)))))
(define (symbol code) (token (lambda (c) (fx= c code))))
(define (give value) (lambda (text) (cons value text)))
(define (bind p f) (lambda (text) (let ([r (p text)]) (and r ((f (car r)) (cdr r))))))
(define (either p q) (lambda (text) (or (p text) (q text))))

(define (repeat step)
  (lambda (first)
    (lambda (text)
      (let loop ([so-far first] [text text])
        (let ([r ((step so-far) text)]) (if r (loop (car r) (cdr r)) (cons so-far text)))))))

(define (digit text) ((token (lambda (c) (fx< c 10))) text))

(define (number text)
  ((bind digit (repeat (lambda (n) (bind digit (lambda (d) (give (fx+ (fx* 10 n) d))))))) text))

(define (factor text)
  ((either number
           (bind (symbol 13) (lambda (_) (bind expression (lambda (v) (bind (symbol 14) (lambda (_) (give v))))))))
   text))

(define (infix code operand f left)
  (bind (symbol code) (lambda (_) (bind operand (lambda (right) (give (f left right)))))))

(define (term text)
  ((bind factor (repeat (lambda (v) (infix 12 factor (lambda (a b) (fxremainder (fx* a b) 10007)) v)))) text))

(define (expression text)
  ((bind term (repeat (lambda (v) (either (infix 10 term fx+ v) (infix 11 term fx- v))))) text))

(define (spell size seed rest)
  (if (fx< size 2)
      (cons* (fxremainder seed 10) (fxremainder (fxquotient seed 10) 10) rest)
      (let* ([left (fx+ 1 (fxremainder seed (fx- size 1)))]
             [after-it (cons (fx+ 10 (fxremainder seed 3))
                             (spell (fx- size left) (fxremainder (fx+ (fx* seed 31) 7) 65521) (cons 14 rest)))])
        (cons 13 (spell left (fxremainder (fx+ (fx* seed 17) 3) 65521) after-it)))))

(define (rounds i text total)
  (if (fx= i 0) total (rounds (fx- i 1) text (fx+ total (car (expression text)) i))))

(printf "~a\n" (rounds (read) (spell 2000 4242 '()) 0))
