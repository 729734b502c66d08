// That each import is declared is a rule in .dependency-cruiser.js.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { listWorkspaces, readManifest, rootFolder } from '@paceline/scripts/workspaces';

const root = readManifest(rootFolder);
const workspaces = listWorkspaces();
const isSibling = (name) => name.startsWith('@paceline/');
const sorted = (names) => [...new Set(names)].sort();

describe('dependencies', () => {
  it.each(workspaces)('of $name are all imported by its source', ({ folder, dependencies = {} }) => {
    const code = ['src', 'generated']
      .map((name) => join(folder, name))
      .filter(existsSync)
      .flatMap((top) => readdirSync(top, { recursive: true }).map((file) => join(top, file)))
      .filter((file) => /\.(tsx?|js)$/.test(file))
      .map((file) => readFileSync(file, 'utf8'))
      .join('\n');
    expect(Object.keys(dependencies).filter((name) => !new RegExp(`["']${name}["'/]`).test(code))).toEqual([]);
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
