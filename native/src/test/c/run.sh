#!/bin/sh
# Builds and runs the test of the switch: run.sh CPU OUTPUT_FOLDER [EMULATOR]. CC names the compiler.
set -eu
cpu=$1
program=$2/switch_test_$cpu
shift 2
here=$(dirname "$0")
main=$here/../../main/c

"${CC:-gcc}" -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -static -pthread -frounding-math \
  -fno-stack-protector -I"$main" "$here/switch_test.c" "$here/patterned_switch.S" \
  "$main/switch_$cpu.S" -lm -o "$program"
"$@" "$program"
