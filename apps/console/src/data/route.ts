// Where the user is. It lives in the URL's fragment, so every view can be linked to and reloaded.
import { withQuery, type Query } from '@paceline/api';
import { createContext } from 'preact';
import { useEffect, useState } from 'preact/hooks';

export interface Route {
  readonly segments: readonly string[];
  readonly query: Readonly<Partial<Record<string, string>>>;
}

export const RouteContext = createContext<Route>({ segments: [], query: {} });

/** Starts the name of each parameter that holds a list's page. */
export const PAGE_KEY = 'after';

export function href(segments: readonly string[], query: Query = {}): string {
  return withQuery(`#/${segments.map(encodeURIComponent).join('/')}`, query);
}

/** Changes the view's filters without adding to the browser's history. Its lists return to their first pages. */
export function setQuery(changes: Query): void {
  const { segments, query } = currentRoute();
  const filters = Object.entries(query).filter(([key]) => !key.startsWith(PAGE_KEY));
  location.replace(href(segments, { ...Object.fromEntries(filters), ...changes }));
}

export function turnPage(key: string, cursors: string): void {
  const { segments, query } = currentRoute();
  location.replace(href(segments, { ...query, [key]: cursors }));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}

function currentRoute(): Route {
  const [path = '', ...search] = location.hash.slice(1).split('?');
  return {
    segments: path.split('/').filter(Boolean).map(decoded),
    query: Object.fromEntries(new URLSearchParams(search.join('?'))),
  };
}

export function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
