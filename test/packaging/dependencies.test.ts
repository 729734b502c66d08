import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import ts from 'typescript';
import { describe, expect, it } from 'vitest';
import { listWorkspaces, readManifest, rootFolder } from '../../scripts/workspaces.js';

const root = readManifest(rootFolder);
const workspaces = listWorkspaces();
const isSibling = (name) => name.startsWith('@paceline/');
const sorted = (names) => [...new Set(names)].sort();

function packagesImportedBy({ folder }) {
  const files = ['src', 'generated']
    .map((name) => join(folder, name))
    .filter(existsSync)
    .flatMap((top) => readdirSync(top, { recursive: true }).map((file) => join(top, file)))
    .filter((file) => /\.(tsx?|js)$/.test(file));
  const specifiers = files.flatMap((file) => ts.preProcessFile(readFileSync(file, 'utf8')).importedFiles);
  return sorted(
    specifiers
      .map(({ fileName }) => fileName)
      .filter((specifier) => !specifier.startsWith('.') && !isBuiltin(specifier))
      .map((specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0]),
  );
}

describe('dependencies', () => {
  // Private workspaces count too: nx orders and caches builds by what they declare.
  it.each(workspaces)('of $name are exactly what its source imports', (workspace) => {
    const bundled = Object.keys((workspace.private && workspace.devDependencies) || {});
    const needed = packagesImportedBy(workspace).filter((name) => !bundled.includes(name));
    expect(sorted(Object.keys(workspace.dependencies ?? {}))).toEqual(needed);
  });

  it('of a public package are public, and at the version in this checkout', () => {
    const versions = workspaces.filter((other) => !other.private).map(({ name, version }) => `${name}@${version}`);
    const wanted = workspaces
      .filter((workspace) => !workspace.private)
      .flatMap(({ dependencies = {} }) => Object.entries(dependencies))
      .filter(([name]) => isSibling(name));
    expect(versions).toEqual(expect.arrayContaining(wanted.map((entry) => entry.join('@'))));
  });

  it('of the root are the third-party ones of its workspaces, which the bundled programs load at run time', () => {
    const asText = (dependencies = {}) => Object.entries(dependencies).map((entry) => entry.join('@'));
    const used = workspaces.flatMap(({ dependencies }) => asText(dependencies)).filter((name) => !isSibling(name));
    expect(sorted(asText(root.dependencies))).toEqual(sorted(used));
  });

  it('are locked without naming a registry', () => {
    const { packages } = JSON.parse(readFileSync(join(rootFolder, 'package-lock.json'), 'utf8'));
    expect(Object.values(packages).filter(({ resolved }) => resolved?.includes('://'))).toEqual([]);
  });
});
