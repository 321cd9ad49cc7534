// A launch carries the values to a GPU sooner than a copy would.
kernel void begin_pass(PassInfo pass, global Status* status) { status->pass = pass; }
