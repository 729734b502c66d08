// Describes what a built package exports, so that a change to it shows in review. API Extractor would do this,
// but it cannot leave out the generated Mesos messages, which are 17,000 lines and are reviewed in proto/.
import { join, posix } from 'node:path';
import ts from 'typescript';

const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });
const byName = (a, b) => (a.name < b.name ? -1 : Number(a.name > b.name));

export function apiReport({ name, folder, exports }) {
  const entries = Object.entries(exports).map(([path, { types }]) => [posix.join(name, path), join(folder, types)]);
  const options = { module: ts.ModuleKind.NodeNext, types: [], noLib: true };
  const program = ts.createProgram(
    entries.map(([, file]) => file),
    options,
  );
  const checker = program.getTypeChecker();
  const resolve = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const ownDeclarations = (symbol) =>
    (symbol.declarations ?? [])
      .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
      .filter(
        (node) => node.parent && ts.isSourceFile(node.parent) && node.parent.fileName.startsWith(join(folder, 'dist')),
      );

  // Also holds what is not exported but is named by something that is, since changing that breaks callers too.
  const reached = new Set();
  const reach = (symbol) => {
    if (reached.has(symbol)) return;
    reached.add(symbol);
    ownDeclarations(symbol).forEach(visit);
  };
  const visit = (node) => {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol) reach(resolve(symbol));
    ts.forEachChild(node, visit);
  };

  const sections = entries.map(([specifier, path]) => {
    const file = program.getSourceFile(path);
    if (!file) throw new Error(`${path} is missing: run "npm run build".`);
    const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(file)).toSorted(byName);
    exported.map(resolve).forEach(reach);
    return `## Exports of \`${specifier}\`\n\n${exported.map((symbol) => `- \`${symbol.name}\``).join('\n')}`;
  });
  const declarations = [...reached]
    .toSorted(byName)
    .flatMap(ownDeclarations)
    .map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.parent))
    .map((text) => text.replace(/^(export )?(declare )?/, '').replace(/^ *#private;\n/m, ''));

  const title = `# The API of ${name}\n\nWritten by \`npm run generate\`. A test fails when it is out of date.`;
  return [title, ...sections, `## Declarations\n\n\`\`\`ts\n${declarations.join('\n\n')}\n\`\`\`\n`].join('\n\n');
}
