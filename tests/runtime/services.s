; Takes two arguments: a number, and something that is not one. Its one frame has two roots.
default rel
global hatch_program
extern hatch_arguments, hatch_concat, hatch_new_array, hatch_parse_int, hatch_nursery, hatch_remember
extern hatch_write_text, hatch_write_int, hatch_write_bool, hatch_write_double, hatch_write_byte

%define arguments qword [rsp]
%define array qword [rsp + 8]
%define field(object, index) [object - 1 + 8 * index]
VALUES equ 0b0100
LARGE equ 100000        ; An array this long starts in the old space.

%macro with_double 2
        mov rax, %2
        movq xmm0, rax
        call %1
%endmacro

%macro concat_first_two_items 0 ; Of the array in rax.
        movups xmm0, field(rax, 0)
        lea rdi, [parts]
        movups [rdi], xmm0
        mov esi, 2
        call hatch_concat
%endmacro

%macro line_feed 0
        with_double hatch_write_byte, __float64__(10.0)
%endmacro

%macro double_line 1
        with_double hatch_write_double, %1
        line_feed
%endmacro

section .text
main:   push 0
        push 0
        call hatch_arguments
        mov arguments, rax
        mov edi, LARGE
        mov esi, VALUES
        call hatch_new_array
        mov array, rax

        ; array[0] = arguments[0] + arguments[1], which only the barrier tells the collector of.
        mov rax, arguments
        concat_first_two_items
        mov rcx, array
        lea r11, field(rcx, 0)
        mov [r11], rax
        call hatch_remember
        xor edi, edi
        mov esi, VALUES
        call hatch_new_array

        mov rax, array
        concat_first_two_items
        mov rdi, rax
        call hatch_write_text
        line_feed

        mov rax, arguments
        mov rdi, field(rax, 0)
        call hatch_parse_int
        mov edi, eax
        call hatch_write_int
        line_feed
        mov rax, array
        mov rdi, field(rax, (LARGE - 1))
        call hatch_write_int
        line_feed
        mov edi, 1
        call hatch_write_bool
        mov rdi, 1 << 32
        call hatch_write_bool
        line_feed

        double_line __float64__(3.14159265)
        double_line __float64__(-0.0)
        double_line 0xFFF0000000000000
        double_line 0xFFF8000000000000
        with_double hatch_write_byte, __float64__(-191.9)
        with_double hatch_write_byte, __float64__(4294967361.0)
        line_feed

        mov rax, arguments
        mov rdi, field(rax, 1)
        call hatch_parse_int
        add rsp, 16
        ret
main_end:

section .data
align 8
parts:  dq 0, 0
hatch_program:
        dq main
        dq main, main_end - main
        dq frames, 1
        dq roots, 4
        times 5 dq 0, 0 ; No sites, shapes, field names, names or globals.
        dq 0            ; No file name.
        dq 1            ; Every failure has status 1.
frames: dd main_end - main, 16, -1, 0
roots:  dd 0, 2, 0, 1

section .note.GNU-stack noalloc noexec nowrite progbits
