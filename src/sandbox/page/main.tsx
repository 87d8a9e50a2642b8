import { render } from "preact";
import { App } from "./app.tsx";
import "./styles/base.css";
import "./styles/frame.css";
import "./styles/chat.css";
import "./styles/panel.css";

render(<App />, document.body);
