// MLIR folds each of these, for every pair of signs.
func.func private @see(i8)
func.func private @all(%a: i8, %b: i8) {
  %two = arith.constant 2 : i8
  %addi = arith.addi %a, %b : i8
  call @see(%addi) : (i8) -> ()
  %subi = arith.subi %a, %b : i8
  call @see(%subi) : (i8) -> ()
  %muli = arith.muli %a, %b : i8
  call @see(%muli) : (i8) -> ()
  %divsi = arith.divsi %a, %b : i8
  call @see(%divsi) : (i8) -> ()
  %divui = arith.divui %a, %b : i8
  call @see(%divui) : (i8) -> ()
  %remsi = arith.remsi %a, %b : i8
  call @see(%remsi) : (i8) -> ()
  %remui = arith.remui %a, %b : i8
  call @see(%remui) : (i8) -> ()
  %floordivsi = arith.floordivsi %a, %b : i8
  call @see(%floordivsi) : (i8) -> ()
  %ceildivsi = arith.ceildivsi %a, %b : i8
  call @see(%ceildivsi) : (i8) -> ()
  %ceildivui = arith.ceildivui %a, %b : i8
  call @see(%ceildivui) : (i8) -> ()
  %minsi = arith.minsi %a, %b : i8
  call @see(%minsi) : (i8) -> ()
  %minui = arith.minui %a, %b : i8
  call @see(%minui) : (i8) -> ()
  %maxsi = arith.maxsi %a, %b : i8
  call @see(%maxsi) : (i8) -> ()
  %maxui = arith.maxui %a, %b : i8
  call @see(%maxui) : (i8) -> ()
  %andi = arith.andi %a, %b : i8
  call @see(%andi) : (i8) -> ()
  %ori = arith.ori %a, %b : i8
  call @see(%ori) : (i8) -> ()
  %xori = arith.xori %a, %b : i8
  call @see(%xori) : (i8) -> ()
  %shli = arith.shli %a, %two : i8
  call @see(%shli) : (i8) -> ()
  %shrsi = arith.shrsi %a, %two : i8
  call @see(%shrsi) : (i8) -> ()
  %shrui = arith.shrui %a, %two : i8
  call @see(%shrui) : (i8) -> ()
  %slt = arith.cmpi slt, %a, %b : i8
  %extsi = arith.extsi %slt : i1 to i8
  call @see(%extsi) : (i8) -> ()
  %uge = arith.cmpi uge, %a, %b : i8
  %extui = arith.extui %uge : i1 to i8
  call @see(%extui) : (i8) -> ()
  return
}
func.func @f() {
  %p = arith.constant 100 : i8
  %n = arith.constant -100 : i8
  %q = arith.constant 7 : i8
  %m = arith.constant -7 : i8
  call @all(%p, %q) : (i8, i8) -> ()
  call @all(%p, %m) : (i8, i8) -> ()
  call @all(%n, %q) : (i8, i8) -> ()
  call @all(%n, %m) : (i8, i8) -> ()
  return
}
// pass | --inline
// mismatch | arith.floordivsi => arith.divsi | operand#0 is -15 before and -14 after
// unknown | constant 7 => constant 0 | divides by zero
// unknown | muli %a, %b => muli %a, %b overflow<nsw> | may overflow
