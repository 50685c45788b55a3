/* The reader must find the words that bash passes to a torchrun that only prints them. */
#include "launch/syntax/shell_run.h"
#include "support/expect.h"
#include "support/program.h"

static void print_words(Shell *shell, const GPtrArray *words, guint first)
{
    for (guint i = first; i < words->len; i++)
        g_string_append_printf(shell->taker, "<%s>", word_at(words, i));
    g_string_append_c(shell->taker, '\n');
}

static void expect_as_bash(const char *script)
{
    scratch_write("torchrun", "#!/bin/sh\nprintf '<%s>' \"$@\" >>words; echo >>words\n");
    scratch_write("job.sh", script);
    g_autofree char *expected =
        shell_output("chmod +x torchrun; : >words; env -i PATH=\"$PWD:$PATH\" bash job.sh "
                     ">/dev/null; cat words");
    g_autoptr(GString) found = g_string_new(NULL);
    g_autoptr(Notes) notes = notes_new();
    g_auto(Shell) reader;
    shell_init(&reader, "job.sh", notes);
    reader.run = shell_run;
    reader.take_command = print_words;
    reader.taker = found;
    shell_run(&reader, text_of(&reader, script));
    expect_no_error(reader.error);
    expect(*expected);
    expect_text_at(script, found->str, expected);
}

Test(shell_against_bash, quotes_and_fields)
{
    expect_as_bash(
        "A='a  b' E= B=\"$A 'c'\" # comment\n"
        "torchrun t.py $A \"$A\" $B $E \"$E\" '' a\\ b \"\\$A \\\" \\n\" x#y $'a\\tb' \\\n"
        "  pre${A}post \"a\\\nb\" \"it's\" $ \"$\" --a=\"$A\" 2>&1 >/dev/null\n");
}

Test(shell_against_bash, arrays)
{
    expect_as_bash(
        "X=(a \"b c\" # it's (not) read\n  'd' $((1 + 2))\n)\nX+=(e) N=() X[1]+=z X[5]=f\n"
        "declare -A M=([7B]=32 [70B]=80); M[1B]=16; K=70B\n"
        "torchrun t.py ${X[@]} \"${X[@]}\" \"${X[*]}\" $X ${X[2]} ${X[-1]} ${#X[@]}\n"
        "torchrun t.py \"${N[@]}\" \"${X[@]:1:2}\" ${M[$K]} ${M[1B]} ${X[9]} ${#X[1]}\n");
}

Test(shell_against_bash, changes_of_a_parameter)
{
    expect_as_bash(
        "P=/a/b/c.tar.gz E= R=P; : ${N:=4}; P2=$1; S=x; S+=y; U=1; unset U\n"
        "torchrun t.py ${P##*/} ${P#*/} ${P%.*} ${P%%.*} ${P/a/X} ${P//[ab]/_} ${#P} $S\n"
        "torchrun t.py ${P:3:4} ${P: -2} ${P^^} ${!R} $N ${E:-d} ${E-d} ${Q-\"e f\"} $U\n"
        "torchrun t.py ${N:+--n $N} ${E:+no} ${Q:+no} ${P2:-${Q:-5}} \"${Q:-\"a b\"}\"\n");
}

Test(shell_against_bash, arithmetic_and_substitutions)
{
    expect_as_bash(
        "A=6; B=A+1; let C=A*2 'D = C - 1'; ((A += 2, E = A++)); declare -i F=2*3\n"
        "torchrun t.py $((B * 2)) $C $D $A $E $F $[A / 2] $((2 ** 3 ** 2)) $((010 + 0x10))\n"
        "torchrun t.py $(expr $A \\* 3) `echo a  b` \"$(echo \"$(echo $A)\")\" $((1 << A))\n"
        "torchrun t.py $((A > 3 ? -1 : 2)) $(( (A + 1) * (A - 1) % 7 )) $((0 && 1 / 0))\n");
}

Test(shell_against_bash, conditions)
{
    expect_as_bash(
        "S=13B N=4 E=\n"
        "if [ $S = 7B ]; then L=1; elif [[ $S == 1*B && ! $N -lt 4 ]]; then L=2; else L=3; fi\n"
        "case $S in\n 7B|8B) H=1;;\n (\"13B\") H=2\n ;;\n *) H=3\nesac\n"
        "[ -z \"$Q\" ] && A=1 || A=2; [ -n \"$E\" -o $N -ge 4 ] && B=1; ! true || C=1\n"
        "[[ $S == \"1*\" ]] && D=1 || D=2; [[ $S =~ ^[0-9]+(B|M)$ ]] && F=1; (( N % 2 )) || G=1\n"
        "if test \"x$Q\" = x; then I=1; fi; false; J=$?; [ $E = a ] 2>/dev/null || K=1\n"
        "torchrun t.py $L $H $A $B $C $D $F $G $I $J $K\n");
}

Test(shell_against_bash, functions_loops_and_subshells)
{
    expect_as_bash(
        "V=1 T=0; f() { local V=$1; shift; W=\"$V $*\"; return 0; W=no; }\n"
        "function twice {\n echo $(($1 * 2))\n}\nf 2 3 4; (V=5); { U=6; }; V=7 true\n"
        "for i in 1 2 3 4; do [ $i = 2 ] && continue; [ $i = 4 ] && break; T=$((T + i)); done\n"
        "for ((j = 0; j < 3; j++)); do T=$((T * 2)); done; until [ $T -gt 40 ]; do let T++; done\n"
        "while [ $# -gt 0 ]; do V=9; shift; done\n"
        "torchrun t.py $V \"$W\" $U $T $(twice 4); exit; torchrun u.py\n");
}

Test(shell_against_bash, commands_in_strings_and_documents)
{
    expect_as_bash(
        "export N=3; CMD=\"torchrun t.py --a '$N 4'\"; echo $CMD; eval $CMD; $CMD | cat\n"
        "bash -c \"$CMD\"; bash -c 'torchrun t.py $N $1' sh one\n"
        "read -r -d '' O <<EOF\n  --b $N\n  --c\nEOF\n"
        "P=$(cat <<-'EOF'\n\tit's $N\n\tEOF\n)\n"
        "cat <<EOF >step.sh\ntorchrun t.py $N \\$N \\\n  x\nEOF\nbash step.sh\n"
        "bash <<'EOF'\ntorchrun t.py $N\nEOF\nexec torchrun t.py $O $P\ntorchrun u.py\n");
}

static const char *pick(GRand *random, const char *const *choices, int count)
{
    return choices[g_rand_int_range(random, 0, count)];
}
#define PICK(choices) pick(random, choices, G_N_ELEMENTS(choices))

Test(shell_against_bash, seeded_scripts)
{
    static const char *const conditions[] = {"[ $A -gt $B ]",
                                             "[[ $S == *a* ]]",
                                             "((A % 2))",
                                             "[ -z \"$S\" ]",
                                             "! [ ${#X[@]} -lt 3 ]",
                                             "[ $A = 3 -o $B != 2 ]",
                                             "[[ -n $S && ( $A -le 4 || $B == 1* ) ]]",
                                             "true",
                                             "false"};
    static const char *const steps[] = {"A=$((A * 3 % 17 + B))",
                                        "B=$(( (A - B) / 2 ))",
                                        "let B+=2",
                                        "S=\"$S a$A\"",
                                        "S=${S#* }",
                                        "S=${S%a*}",
                                        "S=",
                                        "S+=' b'",
                                        "X+=($S)",
                                        "X+=(\"$S\" $A)",
                                        "X=(\"${X[@]:1}\")",
                                        "S=${S:-\"c $B\"}",
                                        "(A=0)",
                                        "S=$(echo $S)",
                                        "eval \"B=\\$A\"",
                                        "S=${S// /_}"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) script = g_string_new("A=3 B=2 S=a X=(x)\n");
    for (int i = 0; i < 60; i++) {
        const char *test = PICK(conditions);
        const char *other_test = PICK(conditions);
        const char *step = PICK(steps);
        const char *other_step = PICK(steps);
        g_string_append_printf(script, "if %s; then %s; elif %s; then %s; fi\n", test, step,
                               other_test, other_step);
        g_string_append_printf(script, "%s && %s || %s\n%s\n", other_test, step, other_step,
                               PICK(steps));
        g_string_append(script, "torchrun t.py $A $B $S \"$S\" \"${X[@]}\" ${X[*]}\n");
    }
    expect_as_bash(script->str);
}

Test(shell_against_bash, a_changed_separator)
{
    expect_as_bash("L='4,2,,a b'; IFS=,; X=($L); torchrun t.py $L ${X[1]} \"${X[*]}\" a,b\n"
                   "unset IFS; torchrun t.py $L; IFS=$'\\n\\t'; torchrun t.py $L\n"
                   "bash -c 'M=\"c d\"; torchrun t.py $M'\n");
}
