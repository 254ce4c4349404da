import { render } from "preact";
import { App } from "./App";
import { applyTheme } from "./Shell";

applyTheme();
render(<App />, document.body);
