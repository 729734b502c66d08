import { surviveClosedOutput } from './cli/closed-output.js';
import { createProgram, runProgram } from './cli/program.js';

const program = createProgram();
surviveClosedOutput(program);
await runProgram(program, process.argv.slice(2));
