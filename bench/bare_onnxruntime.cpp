// Times ONNX Runtime's own C++ API with its default settings: what a call costs without inframe, or Python, around it.
//   bare_onnxruntime MODEL [WIDTH HEIGHT]
// The inputs are float32 noise of the declared shapes, free axes being 1. Prints one JSON object.

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace {

std::vector<Ort::Value> make_inputs(const Ort::Session& session, const std::vector<std::int64_t>& height_and_width) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform;
  std::vector<Ort::Value> inputs;
  for (std::size_t input = 0; input < session.GetInputCount(); ++input) {
    std::vector<std::int64_t> shape = session.GetInputTypeInfo(input).GetTensorTypeAndShapeInfo().GetShape();
    std::ranges::replace(shape, -1, 1);
    if (shape.size() == 4) std::ranges::copy(height_and_width, shape.begin() + 2);
    Ort::Value& tensor = inputs.emplace_back(
        Ort::Value::CreateTensor<float>(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size()));
    std::generate_n(tensor.GetTensorMutableData<float>(), tensor.GetTensorTypeAndShapeInfo().GetElementCount(),
                    [&] { return uniform(random); });
  }
  return inputs;
}

std::vector<const char*> pointers_to(const std::vector<std::string>& names) {
  std::vector<const char*> pointers(names.size());
  std::ranges::transform(names, pointers.begin(), [](const std::string& name) { return name.c_str(); });
  return pointers;
}

double median_call_ms(Ort::Session& session, const std::vector<Ort::Value>& inputs) {
  const std::vector<std::string> input_names = session.GetInputNames();
  const std::vector<std::string> output_names = session.GetOutputNames();
  const std::vector<const char*> from = pointers_to(input_names);
  const std::vector<const char*> to = pointers_to(output_names);
  const Ort::RunOptions options{nullptr};
  std::vector<double> times;
  double total_ms = 0;
  while (total_ms < 1000 || times.size() < 5) {
    const auto start = std::chrono::steady_clock::now();
    session.Run(options, from.data(), inputs.data(), inputs.size(), to.data(), to.size());
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    total_ms += times.back();
  }
  times.erase(times.begin(), times.begin() + 2);  // These set up memory.
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2 && count != 4) throw std::invalid_argument("usage: bare_onnxruntime MODEL [WIDTH HEIGHT]");
  std::vector<std::int64_t> height_and_width;
  if (count == 4) height_and_width = {std::stoll(arguments[3]), std::stoll(arguments[2])};
  const Ort::Env environment;
  Ort::Session session(environment, arguments[1], Ort::SessionOptions());
  const double call_ms = median_call_ms(session, make_inputs(session, height_and_width));
  std::cout << R"({"version": ")" << Ort::GetVersionString() << R"(", "call_ms": )" << call_ms << "}\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
