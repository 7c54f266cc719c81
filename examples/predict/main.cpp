// Labels each line of standard input: predict_example MODEL.h5 [TASK]
#include <exception>
#include <iostream>
#include <kan/model.hpp>
#include <string>

int main(int count, char** arguments) {
  if (count < 2) {
    std::cerr << "usage: predict_example MODEL.h5 [TASK]\n";
    return 2;
  }
  try {
    const kan::Model model(arguments[1]);
    const std::string task = count > 2 ? arguments[2] : "";
    for (std::string line; std::getline(std::cin, line);) {
      const kan::Prediction answer = model.predict(task, line);
      if (answer.label.empty()) {
        std::cout << answer.warning << '\n';
      } else {
        std::cout << answer.label << '\t' << answer.probability << '\n';
      }
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
