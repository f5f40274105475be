// The page's own types. What the server gives is in api.d.ts, which is generated.

interface Paged<T> {
  items: T[];
  next_offset: number | null;
}

/** Text, or a hit's text and its number. A negative number stands for text that was left out. */
type Segment = Api.ComparedField["before"][number];

interface MarkupText {
  kind: "markdown" | "code" | "diff";
  text: string;
  language?: string;
  before?: string;
}
type MarkupNode = string | [string, Record<string, string>, MarkupNode[]];

type Child = Node | string | null | undefined | false | 0 | Child[];
type Params = Record<string, string | number | boolean | null | undefined>;

/** `#/page/id?params` */
interface Route {
  page: string;
  id: string;
  params: Record<string, string>;
}

interface View {
  node: HTMLElement;
  /** The address changed within this page. */
  show(route: Route): void;
  /** The store changed. */
  refresh(): Promise<unknown>;
}
