package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// mockModel stands in for both providers, on loopback. It has the agent run one
// shell script and then ends the turn, and it accepts whatever it is asked to judge.
type mockModel struct {
	*httptest.Server
	script string
	// reset, unless it is zero, is the end of a usage limit that is reached once the script has run.
	reset time.Time

	mu   sync.Mutex
	seen []modelRequest
}

// turn is the mock's answer to a request.
type turn string

const (
	turnScript  turn = "script"
	turnEnd     turn = "end"
	turnVerdict turn = "verdict"
	turnLimit   turn = "limit"
	// turnNone answers what is not for a model, such as a request to act as a proxy.
	turnNone turn = "none"
)

const (
	mockCallID = "call_of_the_mock"
	mockReason = "the mock model has read it"
)

type modelRequest struct {
	answer        turn
	authorization string
	// text is the address, the headers and the body.
	text string
}

func newMockModel(t *testing.T, script string, reset time.Time) *mockModel {
	m := &mockModel{script: script, reset: reset}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (m *mockModel) requests() []modelRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.seen
}

// turns lists the model's answers so far.
func (m *mockModel) turns() string {
	var all []string
	for _, r := range m.requests() {
		if r.answer != turnNone {
			all = append(all, string(r.answer))
		}
	}
	return strings.Join(all, " ")
}

func (m *mockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body) // a client that has gone reads no answer
	body, answer := string(data), turnEnd
	speak := map[string]func(http.ResponseWriter, turn){"/v1/messages": m.messages, "/v1/responses": m.responses}[r.URL.Path]
	switch {
	case speak == nil || r.Method != http.MethodPost:
		answer, speak = turnNone, func(w http.ResponseWriter, _ turn) { http.NotFound(w, r) }
	case strings.Contains(body, `\"verdict\"`):
		answer = turnVerdict
	case !strings.Contains(body, mockCallID):
		answer = turnScript
	case !m.reset.IsZero():
		answer = turnLimit
	}
	m.mu.Lock()
	m.seen = append(m.seen, modelRequest{answer, r.Header.Get("Authorization"), fmt.Sprintln(r.Method, r.RequestURI, r.Header) + body})
	m.mu.Unlock()
	speak(w, answer)
}

func (a turn) words() string {
	if a == turnVerdict {
		return fmt.Sprintf(`{"verdict":"accept","reason":%q}`, mockReason)
	}
	return "Done."
}

// sendEvent writes one server-sent event. Go's %q is JSON for the ASCII used here.
func sendEvent(w http.ResponseWriter, name, fields string, args ...any) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", name, fmt.Sprintf(fields, args...))
}

func tooManyRequests(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusTooManyRequests)
	fmt.Fprint(w, body)
}

// messages speaks Anthropic's Messages API.
func (m *mockModel) messages(w http.ResponseWriter, answer turn) {
	if answer == turnLimit {
		reset := strconv.FormatInt(m.reset.Unix(), 10)
		for name, value := range map[string]string{
			"status": "rejected", "reset": reset, "representative-claim": "five_hour",
			"5h-status": "rejected", "5h-reset": reset, "5h-utilization": "1.0", "overage-status": "rejected",
		} {
			w.Header().Set("Anthropic-Ratelimit-Unified-"+name, value)
		}
		tooManyRequests(w, `{"type":"error","error":{"type":"rate_limit_error","message":"The plan is used up."}}`)
		return
	}
	block, delta, stop := `{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%q}`, answer.words()), "end_turn"
	if answer == turnScript {
		block, stop = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":"Bash","input":{}}`, mockCallID), "tool_use"
		delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, fmt.Sprintf(`{"command":%q}`, m.script))
	}
	sendEvent(w, "message_start", `,"message":{"id":"msg_%s","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],"usage":{"input_tokens":1000,"output_tokens":1}}`, answer)
	sendEvent(w, "content_block_start", `,"index":0,"content_block":%s`, block)
	sendEvent(w, "content_block_delta", `,"index":0,"delta":%s`, delta)
	sendEvent(w, "content_block_stop", `,"index":0`)
	sendEvent(w, "message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":20}`, stop)
	sendEvent(w, "message_stop", "")
}

// responses speaks OpenAI's Responses API.
func (m *mockModel) responses(w http.ResponseWriter, answer turn) {
	if answer == turnLimit {
		tooManyRequests(w, fmt.Sprintf(`{"error":{"type":"usage_limit_reached","message":"The plan is used up.","plan_type":"plus","resets_at":%d}}`, m.reset.Unix()))
		return
	}
	output := fmt.Sprintf(`{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":%q}]}`, answer.words())
	if answer == turnScript {
		output = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":"exec_command","arguments":%q}`, mockCallID, fmt.Sprintf(`{"cmd":%q,"login":false}`, m.script))
	}
	sendEvent(w, "response.created", `,"response":{"id":"resp_%s"}`, answer)
	sendEvent(w, "response.output_item.done", `,"output_index":0,"item":%s`, output)
	sendEvent(w, "response.completed", `,"response":{"id":"resp_%s","usage":{"input_tokens":1000,"output_tokens":20,"total_tokens":1020}}`, answer)
}
