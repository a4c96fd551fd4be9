func.func @f(%a: f16) -> f16 {
  %zero = arith.constant 0.0 : f16
  %one = arith.constant 1.0 : f16
  %most = arith.maximumf %a, %zero : f16
  %number = arith.cmpf ord, %a, %a : f16
  %safe = arith.select %number, %most, %zero : f16
  %q = arith.divf %one, %safe : f16
  %positive = arith.cmpf ogt, %q, %zero : f16
  %y = arith.select %positive, %one, %zero : f16
  return %y : f16
}
// unknown | %safe = arith.select %number, %most, %zero => %safe = arith.maxnumf %a, %zero | leaves the bits of an output open
