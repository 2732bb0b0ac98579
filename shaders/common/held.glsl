// An operand of the epilogue that is the same in every row.
${vector} held_operand${index}[${count}];
void hold_operand${index}(int place, int slice) { held_operand${index}[place] = load_operand${index}(0, slice); }
#define load_operand${index}(row, slice) held_operand${index}[place]
