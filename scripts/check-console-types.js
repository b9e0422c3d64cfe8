// Type-checks console/. It takes the API's types from src/, which `tsc -p console` would check all over again.
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const folder = fileURLToPath(new URL('../console/', import.meta.url));
const { config } = ts.readConfigFile(`${folder}tsconfig.json`, ts.sys.readFile);
const { fileNames, options, errors } = ts.parseJsonConfigFileContent(config, ts.sys, folder);
const program = ts.createProgram(fileNames, options);
const own = program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(folder));
const problems = [
  ...errors,
  ...program.getOptionsDiagnostics(),
  ...own.flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]),
];
const host = { getCanonicalFileName: String, getCurrentDirectory: ts.sys.getCurrentDirectory, getNewLine: () => '\n' };
process.stdout.write(ts.formatDiagnostics(problems, host));
process.exitCode = problems.length > 0 || own.length === 0 ? 1 : 0;
