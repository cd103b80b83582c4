// What DXC has built in and glslang lacks. Only the types matter.
uint dot4add_u8packed(uint a, uint b, uint sum) { return a + b + sum; }
#line 1
