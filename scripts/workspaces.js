import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

export const rootFolder = fileURLToPath(new URL('..', import.meta.url));

export function readManifest(folder) {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}

/** The workspaces of a checkout, each as its manifest with its absolute `folder` and its `path` from the root. */
export function listWorkspaces(root = rootFolder) {
  const expand = (pattern) => {
    const path = join(root, pattern.replace(/\*$/, ''));
    return pattern.endsWith('*') ? readdirSync(path).map((name) => join(path, name)) : [path];
  };
  return readManifest(root)
    .workspaces.flatMap(expand)
    .filter((folder) => existsSync(join(folder, 'package.json')))
    .map((folder) => ({ ...readManifest(folder), folder, path: relative(root, folder) }));
}

export function listPublicPackages(root = rootFolder) {
  return listWorkspaces(root).filter((workspace) => !workspace.private);
}
